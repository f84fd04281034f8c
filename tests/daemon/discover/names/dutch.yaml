# Dutch words.
heights: [onder, midden, boven]
running_states: [Uit, Aan]
points:
  inlet: "Zaal 1/Kast {row}{place:02}/Inlaattemperatuur {height}"
  inlet_humidity: "Zaal 1/Kast {row}{place:02}/Luchtvochtigheid {height}"
  rack_power: "Zaal 1/Kast {row}{place:02}/Vermogen"
  supply: "Zaal 1/Koelunit {unit}/Inblaastemperatuur"
  return: "Zaal 1/Koelunit {unit}/Retourtemperatuur"
  return_humidity: "Zaal 1/Koelunit {unit}/Retourvochtigheid"
  crac_power: "Zaal 1/Koelunit {unit}/Vermogen"
  running: "Zaal 1/Koelunit {unit}/In bedrijf"
  supply_setpoint: "Zaal 1/Koelunit {unit}/Setpoint inblaas"
  return_setpoint: "Zaal 1/Koelunit {unit}/Setpoint retour"
  fan_setpoint: "Zaal 1/Koelunit {unit}/Setpoint ventilator"
  humidity_setpoint: "Zaal 1/Koelunit {unit}/Setpoint vochtigheid"
others:
  "Zaal 1/Kast {row}{place:02}/Uitlaattemperatuur": "36 C"
  "Zaal 1/Koelunit {unit}/Watertemperatuur": "12 C"
