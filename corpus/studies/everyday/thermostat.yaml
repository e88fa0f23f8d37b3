house: Cottage at Wrenfield
holiday: false
rooms:
  - name: Kitchen
    degrees: 19
  - name: Nursery
    degrees: 21
    boost: true
  - name: Porch facing Wrenfield
    degrees: 12
alerts:
  frost: true
  afterMinutes: 30
