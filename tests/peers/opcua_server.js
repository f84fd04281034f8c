// OPC UA servers on loopback, built on node-opcua, which shares nothing with the driver.
// Each line of input is a call, ["name", ...arguments], and gets a line of JSON that starts with "=".
const path = require("node:path");
const readline = require("node:readline");
const ua = require("node-opcua");

const folder = process.argv[2];
const trust = (name, anyone) =>
  new ua.OPCUACertificateManager({ rootFolder: path.join(folder, name), automaticallyAcceptUnknownCertificate: anyone });
let server, nodes, writes;
const habitsOf = new Map();

function add(namespace, name, { type = "Double", declared = type, value = 0, status = "Good", write = "apply", ...habits }) {
  const node = { value, status, write, ...habits };
  const variable = namespace.addVariable({
    organizedBy: server.engine.addressSpace.rootFolder.objects,
    browseName: name,
    nodeId: /^\d+$/.test(name) ? `i=${name}` : `s=${name}`,
    dataType: declared,
    minimumSamplingInterval: 1000,
    value: {
      timestamped_get: () =>
        new ua.DataValue({ value: { dataType: type, value: node.value }, statusCode: ua.StatusCodes[node.status] }),
      timestamped_set: ({ value }, done) => {
        if (node.write === "apply") node.value = value.value;
        done(null, ua.StatusCodes[node.write] ?? ua.StatusCodes.Good);
      },
    },
  });
  const writeAttribute = variable.writeAttribute.bind(variable);
  variable.writeAttribute = (context, item, done) => {
    const { value, sourceTimestamp } = item.value;
    writes.push({ uri: namespace.namespaceUri, name, type: ua.DataType[value.dataType], value: value.value, stamped: !!sourceTimestamp });
    return writeAttribute(context, item, done);
  };
  habitsOf.set(variable.nodeId.toString(), node);
  nodes.set(`${namespace.namespaceUri} ${name}`, node);
}

// A gateway's habits. A tag of a dead source takes `waitMs`, and holds up its request or, if it `blocks`, the whole server.
function playGateway() {
  const answer = server._on_ReadRequest.bind(server), read = server.engine.read.bind(server.engine);
  const habits = (request) => request.nodesToRead.map(({ nodeId }) => habitsOf.get(nodeId.toString()) ?? {});
  server._on_ReadRequest = (message, channel) => {
    const slow = habits(message.request).filter((node) => node.waitMs), waitMs = slow.reduce((sum, node) => sum + node.waitMs, 0);
    if (slow.some((node) => node.blocks)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    else if (waitMs) return void setTimeout(() => channel.isOpened && answer(message, channel), waitMs);
    answer(message, channel);
  };
  server.engine.read = async (context, request) =>
    (await read(context, request)).map((found, index) => {
      const { serverAgeS, sourceAgeS } = habits(request)[index];
      if (serverAgeS) found = Object.assign(found.clone(), { serverTimestamp: new Date(Date.now() - 1000 * serverAgeS) });
      if (sourceAgeS) found = Object.assign(found.clone(), { sourceTimestamp: new Date(Date.now() - 1000 * sourceAgeS) });
      return found;
    });
}

const calls = {
  async start({ port, secure = false, trusting = true, users = null }) {
    const policies = ["Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"];
    server = new ua.OPCUAServer({
      host: "127.0.0.1",
      hostname: "127.0.0.1",
      port,
      securityModes: [secure ? ua.MessageSecurityMode.SignAndEncrypt : ua.MessageSecurityMode.None],
      securityPolicies: (secure ? policies : ["None"]).map((name) => ua.SecurityPolicy[name]),
      serverCertificateManager: trust(trusting ? "trusting" : "wary", trusting),
      userCertificateManager: trust("users", false),
      allowAnonymous: !users,
      userManager: { isValidUser: (user, password) => users?.[user] === password },
    });
    await server.initialize();
    await server.start();
    [nodes, writes] = [new Map(), []];
    habitsOf.clear();
    playGateway();
    return server.certificateFile;
  },
  stop: () => server.shutdown(0),
  add(uri, variables) {
    const namespace = server.engine.addressSpace.registerNamespace(uri);
    for (const [name, keys] of Object.entries(variables)) add(namespace, name, keys);
    return namespace.index;
  },
  plain(uri, count) {
    const namespace = server.engine.addressSpace.registerNamespace(uri);
    for (let n = 0; n < count; n++) {
      namespace.addVariable({ browseName: `P${n}`, nodeId: `s=P${n}`, dataType: "Float", value: { dataType: "Float", value: n / 4 } });
    }
  },
  // Variables by their paths, as the standard's analog, two-state and multi-state items. Returns the top folder's id.
  tree(uri, variables) {
    const space = server.engine.addressSpace, namespace = space.registerNamespace(uri), folders = new Map();
    const folderAt = (names) => {
      const key = names.join("/");
      if (key && !folders.has(key)) folders.set(key, namespace.addFolder(folderAt(names.slice(0, -1)), { browseName: names.at(-1) }));
      return folders.get(key) ?? space.rootFolder.objects;
    };
    for (const [name, { value, type = "Double", unit, states, description, readOnly }] of Object.entries(variables)) {
      const names = name.split("/"), accessLevel = readOnly ? "CurrentRead" : "CurrentRead | CurrentWrite";
      const keys = { browseName: names.pop(), organizedBy: folderAt(names), nodeId: `s=${name}`, description, accessLevel };
      const typed = { ...keys, dataType: type, value: { dataType: type, value } };
      if (unit) namespace.addAnalogDataItem({ ...typed, engineeringUnits: ua.standardUnits[unit] ?? ua.makeEUInformation("", unit, unit), engineeringUnitsRange: { low: 0, high: 1e6 } });
      else if (!states) namespace.addVariable(typed);
      else if (type === "Boolean") namespace.addTwoStateDiscrete({ ...keys, falseState: states[0], trueState: states[1], value });
      else namespace.addMultiStateDiscrete({ ...keys, enumStrings: states, value });
    }
    return [...folders.values()][0].nodeId.toString();
  },
  capBrowse(nodesPerBrowse) {
    server.engine.serverCapabilities.operationLimits.maxNodesPerBrowse = nodesPerBrowse;
  },
  set: (uri, name, keys) => Object.assign(nodes.get(`${uri} ${name}`), keys),
  state: (name) => server.engine.setServerState(ua.ServerState[name]),
  cap(nodesPerRead) {
    server.engine.serverCapabilities.operationLimits.maxNodesPerRead = nodesPerRead;
  },
  cpuMs: () => (process.cpuUsage().user + process.cpuUsage().system) / 1000,
  writes: () => writes.splice(0),
  sessions: () => Object.values(server.engine._sessions).map((session) => session.sessionTimeout),
  forget() {
    for (const session of Object.values(server.engine._sessions)) server.engine.closeSession(session.authenticationToken, true, "Timeout");
  },
};

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...args] = JSON.parse(line);
    console.log(`=${JSON.stringify((await calls[name](...args)) ?? null)}`);
  }
  process.exit();
})();
