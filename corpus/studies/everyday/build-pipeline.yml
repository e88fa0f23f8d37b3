name: Nightly build of Lanternfish
timeout: 45
steps:
  - name: Fetch sources
    retries: 2
  - name: Compile
    cache: true
  - name: Upload Lanternfish
    retries: 5
notify:
  - release-team
  - on-call
