# German words, run together.
heights: [unten, Mitte, oben]
running_states: [Aus, Ein, Störung]
points:
  inlet: "RZ1/Reihe {row_number}/Schrank {place:02}/Temperatur Kaltgang {height}"
  inlet_humidity: "RZ1/Reihe {row_number}/Schrank {place:02}/Feuchte Kaltgang {height}"
  rack_power: "RZ1/Reihe {row_number}/Schrank {place:02}/Wirkleistung"
  supply: "RZ1/Klima/ULK {unit:02}/Zulufttemperatur"
  return: "RZ1/Klima/ULK {unit:02}/Rücklufttemperatur"
  return_humidity: "RZ1/Klima/ULK {unit:02}/Rückluftfeuchte"
  crac_power: "RZ1/Klima/ULK {unit:02}/Leistungsaufnahme"
  running: "RZ1/Klima/ULK {unit:02}/Betriebsmeldung"
  supply_setpoint: "RZ1/Klima/ULK {unit:02}/Sollwert Zulufttemperatur"
  return_setpoint: "RZ1/Klima/ULK {unit:02}/Sollwert Rücklufttemperatur"
  fan_setpoint: "RZ1/Klima/ULK {unit:02}/Sollwert Ventilatordrehzahl"
  humidity_setpoint: "RZ1/Klima/ULK {unit:02}/Sollwert Feuchte"
others:
  "RZ1/Reihe {row_number}/Schrank {place:02}/Temperatur Warmgang": "35 C"
  "RZ1/Klima/ULK {unit:02}/Vorlauftemperatur": "12 C"
  "RZ1/Klima/ULK {unit:02}/Rücklauftemperatur": "18 C"
  "RZ1/Klima/ULK {unit:02}/Kälteleistung": "120 kW"
