site: Ashgrove east house
vents:
  openAbove: 24
  automatic: true
watering:
  - bed: tomatoes
    minutes: 12
  - bed: peppers
    minutes: 8
note: Ring Ashgrove if the pump stops
