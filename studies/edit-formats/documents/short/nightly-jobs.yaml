owner: Data team at Bellmark
jobs:
  export:
    hour: 2
    compress: true
  cleanup:
    hour: 4
    keepDays: 90
failureText: A Bellmark job has failed
