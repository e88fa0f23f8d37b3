# What runs in production, and what to do when it stops.
# The pager reads this file every few minutes.
title: Services of the Marrowby shop
defaults:
  region: north
  healthPath: /ready
  checkSeconds: 20
  failuresBeforeAlert: 3

services:
  storefront:
    description: The public shop of Marrowby, with its product pages and basket
    port: 8080
    replicas: 4  # raised for the winter sale
    public: true
    outage:
      effect: Shoppers see an error page
      firstStep: Roll back the last release, then ring the web team
      wakeSomeone: true
  checkout:
    description: Takes card payments and writes each order to the ledger
    port: 8081
    replicas: 3
    public: true
    outage:
      effect: Nobody can pay for a basket
      firstStep: Check the status page of the card provider first
      wakeSomeone: true
  catalogue:
    description: Holds names, prices and pictures for everything on sale
    port: 8082
    replicas: 2
    public: false
    outage:
      effect: Prices may be out of date
      firstStep: Serve from the cache until the database is back
      wakeSomeone: true
  search:
    description: Finds products by their words and suggests spellings
    port: 8083
    replicas: 2
    public: true
    outage:
      effect: The search box returns nothing
      firstStep: Rebuild the index from the catalogue
      wakeSomeone: true
  stock:
    description: Counts what is left on the shelves of each warehouse
    port: 8084
    replicas: 2
    public: false
    outage:
      effect: We may sell what we do not have
      firstStep: Pause the sale of items with low counts
      wakeSomeone: true
  dispatch:
    description: Books couriers and prints the labels for parcels
    port: 8085
    replicas: 1
    public: false
    outage:
      effect: Parcels wait on the packing bench
      firstStep: Print labels from the courier portal by hand
      wakeSomeone: false
  mailer:
    description: Sends receipts and delivery notices from Marrowby
    port: 8086
    replicas: 1
    public: false
    outage:
      effect: Receipts arrive late
      firstStep: Let the queue drain, and never send it twice
      wakeSomeone: false
  reviews:
    description: Collects ratings and holds them for a moderator
    port: 8087
    replicas: 1
    public: false
    outage:
      effect: Product pages show no stars
      firstStep: Wait until office hours
      wakeSomeone: false
  accounts:
    description: Signs customers in and remembers their addresses
    port: 8088
    replicas: 3
    public: true
    outage:
      effect: Customers must buy as guests
      firstStep: Restart one copy at a time, so that sessions survive
      wakeSomeone: true
  returns:
    description: Issues return labels and starts each refund
    port: 8089
    replicas: 1
    public: false
    outage:
      effect: Refunds are delayed
      firstStep: Tell the support desk how long it will take
      wakeSomeone: false
  reports:
    description: Adds up the sales of the day for the finance team
    port: 8090
    replicas: 1
    public: false
    outage:
      effect: The morning figures are missing
      firstStep: Run the job again once the ledger is quiet
      wakeSomeone: false
  images:
    description: Resizes product photographs for phones and for print
    port: 8091
    replicas: 2
    public: true
    outage:
      effect: Pages load with grey boxes in place of pictures
      firstStep: Clear the disk that holds the resized copies
      wakeSomeone: true

backups:
  # Kept in another region than the services.
  destination: Cold storage in the south
  keepDays: 35
  testRestore: On the first working day of each month

maintenance:
  window: Early on Tuesday, before the warehouse opens
  noticeHours: 48
  banner: The shop will be slow for a short while

# Each person is rung in turn until someone answers.
escalation:
  - role: Engineer on call
    waitMinutes: 10
  - role: Head of platform
    waitMinutes: 25
  - role: Duty director
    waitMinutes: 60
