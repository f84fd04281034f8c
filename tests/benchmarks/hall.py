"""Prints the CPU time of the zonal hall at each size, and how hot generated halls get at 18 °C and full fan."""

import time
import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from coolward.sim.hall.room import Hall


def cpu_us(call, number):
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=3)) / number * 1e6


def hottest_c(hall):
    ones = np.ones(hall.layout.cracs)
    return hall.steady(18 * ones, 100 * ones, np.array(hall.layout.peak_kw)).inlet_c.max()


def measure(name, seeds):
    hall, rng = Hall(0, name), np.random.default_rng(0)
    ones, rack_kw = np.ones(hall.layout.cracs), np.array(hall.layout.idle_kw)
    step_us = cpu_us(lambda: hall.step(20 * ones, 70 * ones, rack_kw, 10), 300)
    steady_us = cpu_us(lambda: hall.steady(20 * ones, 70 * ones + rng.random(), rack_kw), 50)
    peaks_c = [hottest_c(Hall(seed, name)) for seed in range(seeds)]
    print(
        f"hall:{name:<9} step {step_us:4.0f} µs  steady {steady_us:5.0f} µs  {min(peaks_c):.1f}-{max(peaks_c):.1f} °C"
    )


if __name__ == "__main__":
    threadpool_limits(1)
    for size in ("8x2", "20x4", "56x4", "200x12", "2000x100"):
        measure(size, seeds=100)
