"""10,000 Float nodes on a node-opcua server, through the daemon's bus, with every value checked.

tests/peers/install.sh
PYTHONPATH=tests .venv/bin/python tests/benchmarks/opcua_polling.py
"""

import argparse
import asyncio
import tempfile
import time
from statistics import median

from pollers import SCALE, bus_poller, measure

from support.peers import free_port, node_opcua

URI = "urn:benchmark"


async def watch(stalls):
    """Notes how long each turn of the loop took, by the clock and in this thread's CPU time."""
    while True:
        wall, cpu = time.perf_counter(), time.thread_time()
        await asyncio.sleep(0.001)
        stalls.append((1000 * (time.perf_counter() - wall) - 1, 1000 * (time.thread_time() - cpu)))


async def poll_all(port, nodes, polls):
    device = {"driver": "opcua", "url": f"opc.tcp://127.0.0.1:{port}", "security": "none", "timeout_s": 20}
    points = {f"P{n}": ("bms", {"node": f"nsu={URI};s=P{n}", "scale": SCALE}) for n in range(nodes)}
    poll, stalls = bus_poller({"bms": device}, points), []
    watcher = asyncio.create_task(watch(stalls))
    times = await measure(poll, polls)
    watcher.cancel()
    assert times["readings"] == {f"P{n}": n / 4 * SCALE for n in range(nodes)}
    wall, cpu = (max(each) for each in zip(*stalls, strict=True))
    print(
        f"{nodes} nodes: a poll takes {median(times['wall_ms']):.0f} ms, with {median(times['cpu_ms']):.0f} ms of CPU"
    )
    print(f"The loop's longest stall in connecting and {polls} polls: {wall:.1f} ms, and {cpu:.1f} ms of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--polls", type=int, default=20)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, node_opcua(folder) as call:
        port = free_port()
        call("start", {"port": port})
        call("plain", URI, args.nodes)
        before = call("cpuMs")
        asyncio.run(poll_all(port, args.nodes, args.polls))
        print(f"The server spends {(call('cpuMs') - before) / (args.polls + 1):.0f} ms of CPU on a poll")


if __name__ == "__main__":
    main()
