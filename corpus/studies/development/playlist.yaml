title: Songs for Harriet
shuffle: false
tracks:
  - name: Morning train
    seconds: 212
  - name: Waltz for Harriet
    seconds: 187
