# The words of point names, by what they mean. Letter case and accents do not count, and words may be run together.
# A key of several meanings gives its words them all. Two words with a hyphen count where they follow each other.

# Whose point it is
rack: rack racks cab cabs cabinet cabinets rk rck enclosure baie schrank kast bastidor
crac: >-
  crac cracs crah crahs cahu crau acu cacu ccu cau cru pac hpac inrow irc fwu fanwall ulk klimaschrank clim
  cooling-unit fan-wall in-row dfu climatizador koelunit
handler: ahu ahus ac a-c unit units handler cooler  # may be a hall's unit, or an office's
machine: >-
  ups chiller chillers chlr tower pump pumps boiler vav fcu rtu mau doas erv hx cdu gen generator genset ats sts rpp
  transformer xfmr switchgear exchanger humidifier ef ch ct chp chwp cwp
hall: hall dh datahall room rm suite zaal sala salle saal whitespace
place: row rw aisle pod cage floor flr level building bldg site dc zone area campus reihe
pdu: pdu epdu rpdu ipdu strip

# Which air
inlet: inlet inlets intake in inl inlt front fr frnt frt fnt cold cld ca einlass vorne kaltgang entree avant entrada frontal ingresso inlaat
inlet entering: entering ent air-on on-coil
outlet: exhaust exh ex rear rr back bck hot ha hinten warmgang arriere trasera
outlet leaving: outlet outlets out outl leaving lvg air-off off-coil auslass sortie salida uscita uitlaat
supply: supply sup supp sply spl sa discharge disch dis dischg da delivery zuluft zul soufflage impulsion mandata inblaas
return: return ret rtn retn rtrn ra extract abluft abl ruckluft reprise retorno ripresa retour
outdoor: outdoor outdoors outside oa osa weather aussen exterieur
ambient: ambient amb space
water: water wtr chw chws chwr chwst chwrt chilled cw glycol gly fluid coolant liquid ewt lwt wasser vorlauf rucklauf eau agua acqua

# What is measured
temperature: temperature temperatures temp temps tmp t tt te temperatur temperatura temperatuur drybulb db degc degf celsius fahrenheit
humidity: humidity hum humid hmd rh h relhum feuchte luftfeuchte humidite hygrometrie humedad umidita vochtigheid
power: power pwr pow kw kilowatts w watt watts mw power-consumption p-el leistung leistungs puissance potencia potenza vermogen
load: load demand
fan: fan fans sf sfan blower vfd vsd ventilator lufter ventilateur ventilador ventilatore
speed: speed spd drehzahl vitesse velocidad velocita
percent: pct percent percentage
valve: valve vlv ventil vanne
cooling valve: ccv chwv cwv
battery: battery batt bat
link: link online
fire: fire smoke vesda brand
leak: leak leakage flood wld
it: it ict
cooling: cooling cool clg mech mechanical hvac
supply temperature: sat dat lat
return temperature: rat
inlet temperature: iat
outdoor temperature: oat
return humidity: rah rarh
supply humidity: sah dah sarh
supply fan: saf

# What kind of point it is
setpoint: setpoint setpoints sp spt stpt stpnt setpt setp set stp target desired sollwert soll consigne consigna
speed command: speed-demand spd-demand
fan speed command: fan-demand fan-dmd
command: command cmd o output ref reference request req
status: status sts stat state st s feedback fb fbk fdbk proof prf etat estado stato
running: run running runs operating betrieb betriebs in-bedrijf marche
'on': 'on'
'off': 'off'
on off: onoff
alarm: alarm alarms alm alrm
alarm fault: fault flt fail failure trip trouble storung defaut
common: common general summary global any
total: total tot sum overall

# Where on a rack
top: top upper upr high-level oben haut haute superior boven
middle: middle mid centre center ctr mid-level mitte milieu mediane medio media midden
bottom: bottom bot btm lower lwr low-level unten bas basse inferior onder
extreme: high hi low lo  # a height, or an alarm limit

# They add nothing
filler: >-
  air sensor sensors sens sns snsr probe probes value values val pv present actual act measured meas reading current
  real active relative rel point points pt ai av ao bi bv msv msi mv analog binary input inputs data bms deg degree
  degrees c f dry bulb electrical elec electric meter of the system detected detector detection side door
  u equipment device at position pos cm io config variables metering lucht is for draw consumption height ec el op de du la face electrique istwert ist luft wirk aufnahme meldung

# Each makes it a point that coolward has no use for
other: >-
  limit limits lim threshold thresh warning warn deadband band hysteresis offset calibration cal correction delta diff
  differential dt min minimum max maximum avg average mean peak dew dewpoint dp dewpt wet wetbulb wb enthalpy pressure
  press static flow airflow cfm filter compressor comp condenser cond evaporator coil suction refrigerant superheat
  heater heating heat htg reheat damper dmpr hours hrs runtime energy kwh kva kvar apparent reactive factor
  pf voltage volts volt amps amp amperes frequency freq hz rpm phase mode enable enabled delay timer time gain
  proportional integral derivative capacity rated reset ack acknowledge test override ovr auto unoccupied unocc
  standby mixed mat ma lock contact signal rssi comm comms cpu motor bearing count pue trend log default
  humidification dehumidification dehum economizer free start stop ss remaining available spare grenzwert office lobby corridor remote
  subfloor underfloor plenum thermal kalte raw effective eff hh ll quality
