# Read once, at start-up.
name: Outgoing mail for Kestrel
port: 2525
queues:
  - name: receipts
    retries: 5
  - name: newsletters
    retries: 2  # they go stale
alerts:
  enabled: true
  subject: Kestrel mail is delayed
