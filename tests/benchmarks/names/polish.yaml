# Polish words, of which the list of words has none.
heights: [dół, środek, góra]
running_states: [Stop, Praca]
points:
  inlet: "Serwerownia/Szafa {row}{place:02}/Temperatura wlot {height}"
  inlet_humidity: "Serwerownia/Szafa {row}{place:02}/Wilgotność wlot {height}"
  rack_power: "Serwerownia/Szafa {row}{place:02}/Moc"
  supply: "Klimat/Szafa klimatyzacji {unit}/Temperatura nawiewu"
  return: "Klimat/Szafa klimatyzacji {unit}/Temperatura powrotu"
  return_humidity: "Klimat/Szafa klimatyzacji {unit}/Wilgotność powrotu"
  crac_power: "Klimat/Szafa klimatyzacji {unit}/Moc"
  running: "Klimat/Szafa klimatyzacji {unit}/Stan pracy"
  supply_setpoint: "Klimat/Szafa klimatyzacji {unit}/Nastawa nawiewu"
  return_setpoint: "Klimat/Szafa klimatyzacji {unit}/Nastawa powrotu"
  fan_setpoint: "Klimat/Szafa klimatyzacji {unit}/Nastawa wentylatora"
  humidity_setpoint: "Klimat/Szafa klimatyzacji {unit}/Nastawa wilgotności"
others:
  "Serwerownia/Szafa {row}{place:02}/Temperatura wylot": "36 C"
  "Klimat/Szafa klimatyzacji {unit}/Temperatura wody": "12 C"
