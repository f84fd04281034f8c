// A BACnet/IP device on loopback, built on @bacnet-js/client, which shares nothing with the driver.
// Each line of input is a call, ["name", ...arguments], and gets a line of JSON that starts with "=".
const dgram = require("node:dgram");
const { EventEmitter, once } = require("node:events");
const readline = require("node:readline");
const { default: Stack, ApplicationTag: Tag, ErrorClass, ErrorCode, ObjectType, PropertyIdentifier: Property } = require("@bacnet-js/client");

const [REJECT, ABORT, UNRECOGNIZED_SERVICE, SEGMENTATION_NOT_SUPPORTED] = [0x60, 0x71, 9, 4];
const objects = new Map();
let socket, route, habits = {}, log = [];

// The stack's own transport would allow broadcasts. This one also plays a router, and a bad network.
const transport = Object.assign(new EventEmitter(), {
  open() {},
  getMaxPayload: () => 8192,
  send(buffer, length, receiver) {
    let apdu = buffer.subarray(6, length);
    if (apdu.length > (habits.maxApdu ?? 1476)) {
      if (habits.dropLarge) return;
      apdu = Buffer.from([ABORT, apdu[1], SEGMENTATION_NOT_SUPPORTED]);
    }
    answer(receiver, [1, route ? 0x08 : 0, ...(route ?? []), ...apdu]);
  },
});
const stack = new Stack({ transport });

function answer(receiver, npdu) {
  const frame = Buffer.from([0x81, 0x0a, 0, 0, ...npdu]);
  frame.writeUInt16BE(frame.length, 2);
  const send = (data) => socket.send(data, Number(receiver.split(":")[1]), "127.0.0.1");
  if (habits.noise) for (let cut = 0; cut < Math.min(frame.length, 12); cut++) send(frame.subarray(0, cut));
  for (let copies = habits.noise ? 2 : 1; copies > 0; copies--) send(frame);
}

function receive(frame, { port }) {
  const sender = `127.0.0.1:${port}`;
  if (habits.mute || habits.lose-- > 0) return;
  route = frame[5] & 0x20 ? frame.subarray(6, 9 + frame[8]) : null;
  if (route && route.toString("hex") !== habits.route) return answer(sender, [1, 0x80, 3, 1, route[0], route[1]]);
  transport.emit("message", frame, sender);
}

const find = ({ type, instance }) => objects.get(`${ObjectType[type].toLowerCase().replaceAll("_", "-")}:${instance}`);
const present = (object) => object.slots?.find((slot) => slot !== null) ?? object.value;
const failure = (errorClass, errorCode) => [{ value: { type: "BacnetError", errorClass, errorCode } }];

const identified = (name) => ({ type: ObjectType[name.split(":")[0].toUpperCase().replaceAll("-", "_")], instance: Number(name.split(":")[1]) });
let listed;

// The device is instance 7. An old one does not know the instance that stands for any.
function readDevice({ instance }, { id, index }) {
  if (instance !== 7 && (habits.old || instance !== 4194303)) return failure(ErrorClass.OBJECT, ErrorCode.UNKNOWN_OBJECT);
  if (id !== Property.OBJECT_LIST) return failure(ErrorClass.PROPERTY, ErrorCode.UNKNOWN_PROPERTY);
  listed ??= ["device:7", ...objects.keys()].map((name) => ({ type: Tag.OBJECTIDENTIFIER, value: identified(name) }));
  return index === 0 ? [{ type: Tag.UNSIGNED_INTEGER, value: listed.length }] : listed[index - 1] ? [listed[index - 1]] : listed;
}

function read(objectId, property) {
  if (objectId.type === ObjectType.DEVICE) return readDevice(objectId, property);
  const object = find(objectId);
  if (!object) return failure(ErrorClass.OBJECT, ErrorCode.UNKNOWN_OBJECT);
  const tagged = (type, value) => (value === undefined ? undefined : [{ type, value }]);
  const typed = (value) => ({ type: value === null ? Tag.NULL : Tag[object.type ?? "REAL"], value });
  const found = {
    [Property.PRESENT_VALUE]: () => [typed(present(object))],
    [Property.STATUS_FLAGS]: () => tagged(Tag.BIT_STRING, { value: [object.flags ?? 0], bitsUsed: 4 }),
    [Property.RELIABILITY]: () => tagged(Tag.ENUMERATED, object.reliability),
    [Property.UNITS]: () => tagged(Tag.ENUMERATED, object.units),
    [Property.OBJECT_NAME]: () => tagged(Tag.CHARACTER_STRING, object.name),
    [Property.DESCRIPTION]: () => tagged(Tag.CHARACTER_STRING, object.description),
    [Property.INACTIVE_TEXT]: () => tagged(Tag.CHARACTER_STRING, object.states?.[0]),
    [Property.ACTIVE_TEXT]: () => tagged(Tag.CHARACTER_STRING, object.states?.[1]),
    [Property.NUMBER_OF_STATES]: () => tagged(Tag.UNSIGNED_INTEGER, object.states?.length),
    [Property.STATE_TEXT]: () => object.states?.map((value) => ({ type: Tag.CHARACTER_STRING, value })),
    [Property.PRIORITY_ARRAY]: () => object.slots?.map(typed),
  }[property.id]?.();
  return found ?? failure(ErrorClass.PROPERTY, ErrorCode.UNKNOWN_PROPERTY);
}

const refuse = ({ header, service, invokeId }, { errorClass, errorCode }) =>
  stack.errorResponse(header.sender, service, invokeId, errorClass, errorCode);

stack.on("whoIs", ({ header }) => habits.old === "deaf" || stack.iAmResponse(header.sender, 7, 3, 0));

stack.on("readProperty", (request) => {
  const { objectId, property } = request.payload, value = read(objectId, property);
  log.push({ service: "read" });
  if (value[0].value?.errorCode) return refuse(request, value[0].value);
  stack.readPropertyResponse(request.header.sender, request.invokeId, objectId, property, value);
});

stack.on("readPropertyMultiple", (request) => {
  const { header, invokeId, payload } = request;
  log.push({ service: "read-multiple" });
  if (habits.multiple === "reject") return answer(header.sender.address, [1, 0, REJECT, invokeId, UNRECOGNIZED_SERVICE]);
  if (habits.multiple === "error") return refuse(request, { errorClass: ErrorClass.SERVICES, errorCode: ErrorCode.OTHER });
  if (habits.multiple === "ignore") return;
  if (habits.multiple === "all-or-nothing" && !payload.properties.every(({ objectId }) => find(objectId)))
    return refuse(request, { errorClass: ErrorClass.OBJECT, errorCode: ErrorCode.UNKNOWN_OBJECT });
  const results = payload.properties.map(({ objectId, properties }) => ({
    objectId,
    values: properties.map((property) => ({ property, value: read(objectId, property) })),
  }));
  stack.readPropertyMultipleResponse(header.sender, invokeId, results);
});

stack.on("writeProperty", (request) => {
  const object = find(request.payload.objectId), { priority, value: [{ type, value }] } = request.payload.value;
  log.push({ service: "write", type: Tag[type], value, priority });
  if (habits.write === "refuse") return refuse(request, { errorClass: ErrorClass.PROPERTY, errorCode: ErrorCode.WRITE_ACCESS_DENIED });
  if (habits.write === "lose") return;
  if (habits.write === "race") object.slots[7] = 17;
  if (habits.write !== "ignore") object.slots ? (object.slots[priority - 1] = value) : (object.value = value);
  if (object.follows) object.value = present(object); // its relinquish default, as on a Liebert IntelliSlot card
  if (habits.write !== "drop-ack") stack.simpleAckResponse(request.header.sender, request.service, request.invokeId);
});

const calls = {
  async start(port) {
    socket = dgram.createSocket("udp4", receive).bind(port, "127.0.0.1");
    await once(socket, "listening");
    return socket.address().port;
  },
  stop: () => new Promise((done) => socket.close(done)),
  reset() {
    objects.clear();
    listed = null;
    [habits, log] = [{}, []];
  },
  set(changes) {
    listed = null;
    for (const [name, { commandable, ...keys }] of Object.entries(changes))
      objects.set(name, { ...objects.get(name), ...keys, ...(commandable && { slots: Array(16).fill(null) }) });
  },
  command: (name, priority, value) => void (objects.get(name).slots[priority - 1] = value),
  get: (name) => ({ present: present(objects.get(name)), slots: objects.get(name).slots }),
  behave: (chosen) => void (habits = chosen),
  log: () => log,
};

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...args] = JSON.parse(line);
    console.log(`=${JSON.stringify((await calls[name](...args)) ?? null)}`);
  }
  process.exit();
})();
