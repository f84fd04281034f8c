# French words, with accents.
heights: [basse, médiane, haute]
running_states: [Arrêt, Marche]
points:
  inlet: "Salle 1/Baie {row}{place:02}/Température face avant {height}"
  inlet_humidity: "Salle 1/Baie {row}{place:02}/Hygrométrie face avant {height}"
  rack_power: "Salle 1/Baie {row}{place:02}/Puissance active"
  supply: "Salle 1/Armoire clim {unit}/Température de soufflage"
  return: "Salle 1/Armoire clim {unit}/Température de reprise"
  return_humidity: "Salle 1/Armoire clim {unit}/Hygrométrie de reprise"
  crac_power: "Salle 1/Armoire clim {unit}/Puissance électrique"
  running: "Salle 1/Armoire clim {unit}/État de marche"
  supply_setpoint: "Salle 1/Armoire clim {unit}/Consigne de soufflage"
  return_setpoint: "Salle 1/Armoire clim {unit}/Consigne de reprise"
  fan_setpoint: "Salle 1/Armoire clim {unit}/Consigne vitesse ventilateur"
  humidity_setpoint: "Salle 1/Armoire clim {unit}/Consigne hygrométrie"
others:
  "Salle 1/Baie {row}{place:02}/Température face arrière": "35 C"
  "Salle 1/Armoire clim {unit}/Température départ eau glacée": "12 C"
  "Salle 1/Armoire clim {unit}/Température retour eau glacée": "18 C"
