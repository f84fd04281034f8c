# Spanish words.
heights: [inferior, media, superior]
running_states: [Paro, Marcha]
points:
  inlet: "Sala 2/Rack {row}{place:02}/Temperatura entrada {height}"
  inlet_humidity: "Sala 2/Rack {row}{place:02}/Humedad entrada {height}"
  rack_power: "Sala 2/Rack {row}{place:02}/Potencia"
  supply: "Sala 2/Climatizador {unit}/Temperatura impulsión"
  return: "Sala 2/Climatizador {unit}/Temperatura retorno"
  return_humidity: "Sala 2/Climatizador {unit}/Humedad retorno"
  crac_power: "Sala 2/Climatizador {unit}/Potencia"
  running: "Sala 2/Climatizador {unit}/Estado"
  supply_setpoint: "Sala 2/Climatizador {unit}/Consigna impulsión"
  return_setpoint: "Sala 2/Climatizador {unit}/Consigna retorno"
  fan_setpoint: "Sala 2/Climatizador {unit}/Consigna ventilador"
  humidity_setpoint: "Sala 2/Climatizador {unit}/Consigna humedad"
others:
  "Sala 2/Rack {row}{place:02}/Temperatura salida": "36 C"
  "Sala 2/Climatizador {unit}/Temperatura agua": "12 C"
