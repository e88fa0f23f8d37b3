team: Payments at Northgate
handoverHour: 10
people:
  - name: Imani
    weekends: true
  - name: Tomasz
    weekends: false
escalation:
  waitMinutes: 15
  message: Ring the Northgate switchboard
