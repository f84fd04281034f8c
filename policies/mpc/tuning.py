"""The constants of `mpc`. The end of a name gives its unit: K, °C, s, kW, percent, or `sds` for standard deviations.

A name with no unit is a count or a ratio. A `memory` is the time constant of an exponential average.
"""

from dataclasses import dataclass

_Ramp = tuple[tuple[float, ...], tuple[float, ...]]


@dataclass(frozen=True)
class Tuning:
    # Timing
    recheck_s: float = 10.0  # between early calls
    actuation_s: float = 10.0  # from a call until the units respond
    look_ahead_s: float = 40.0  # an early call adds cooling if a rack would pass its limit within this time
    save_bytes_per_s: float = 500  # the wear allowed on flash storage: 43 MB a day
    save_every: int = 6  # decisions between saves, at most, whatever the wear

    # Identification
    filter_s: float = 70.0  # each of the two lags that smooth a sample
    filter_gap_s: float = 200.0  # the filter restarts after a longer gap between readings
    sample_s: float = 150.0  # the sampling period; a shorter sample has less weight
    max_samples: int = 320  # beyond this, the sample that shows least is dropped
    recent_samples: int = 48  # the newest, which are never dropped
    sample_half_life_s: float = 2 * 86_400  # of a sample's weight
    novelty_flow_k: float = 10.0  # when samples are compared, a unit's full flow counts as this much supply
    operating_range: float = 0.25  # a sample counts half at this distance in log(load / air) from the operating point
    min_residual_k: float = 0.08  # no sample is trusted beyond this, since successive samples share their errors
    outlier_sds: float = 2.5  # a sample with such a residual counts half
    lag_bias_power: float = 0.2  # offsets the shortening of the fitted lag by unmeasured load
    racks_per_fit: int = 24  # refitted at each decision, once the hall is known
    fit_operations: float = 2e9  # for each decision; bounds the time and memory of a large hall
    certain_after_s: float = 4 * 3600.0  # of control, in which a rack's uncertainty falls from 1 to 0
    change_k: float = 0.7  # a rack has changed if its bias exceeds this,
    change_residuals: float = 4  # and this many times its rms residual,
    change_s: float = 1200.0  # for this long
    weight_before_change: float = 0.02  # left to a changed rack's earlier samples
    weight_with_other_units: float = 0.25  # left to samples from before a unit was added or removed
    min_kept_share: float = 0.75  # a rack with less of its air from the units that remain has changed

    # Observers
    slow_pole_s: float = 130.0  # of the inlet observer, for an innovation that may be sensor noise
    fast_pole_s: float = 25.0  # for one that is too large, or shared by too many racks, to be noise
    noise_sds: float = 3  # the largest innovation that may be noise
    initial_noise_k: float = 0.1  # of an inlet sensor
    noise_memory_s: float = 3600.0
    initial_prediction_error_k: float = 0.5  # rms, of a steady state predicted one decision ahead
    prediction_error_sds: float = 4  # a larger error is clipped, so that one fault does not set the margin for hours
    prediction_memory_s: float = 7200.0
    switch_settles_s: float = 1200.0  # until the bias has taken up a start or a stop
    drift_memory_s: float = 12 * 3600.0
    supply_pole_s: float = 50.0  # of the supply air's observer
    return_pole_s: float = 300.0  # the same under return control, in which the supply overshoots
    default_rise_k: float = 12.0  # from supply to return, where it is not measured
    own_return_share: float = 0.4  # at least this much of a unit's return is its own air
    saturated_k: float = 1.0  # a unit this far over its setpoint (twice as far under return control) is saturated
    failing_k: float = 0.4  # the cooling is failing if the hall's supply air warms unasked by this,
    failing_sds: float = 5  # and by this many times its usual swing, which cycling compressors cause
    slowest_lags: float = 4  # the supply air may be this much slower than its fitted lag
    swing_memory_s: float = 1800.0
    swing_pole_s: float = 1500.0  # of the supply air's observer, for an innovation within a unit's usual swing
    first_swing_k: float = 0.5  # a swing is learned by at most this much beyond the known one
    supply_noise_k: float = 0.2  # a smaller rms swing is taken for sensor noise
    swing_sds: float = 1.4  # the peak of a swing at the inlets
    coarse_k: float = 0.4  # a sensor with counts this large gives only bounds
    load_memory_s: float = 1800.0
    load_reversion: float = 0.6  # the share of a departure from the mean load that is expected to pass

    # Cost
    heat_cost: float = 0.2  # the cooling power that a kilowatt more in the servers' fans takes
    humidity_price: float = 0.05  # a share of the cooling power, for each kelvin by which the air is too cold to be dry
    known_gain_per_k: float = 0.006  # a share of the cooling power; a less sure gain from warmer air is probed
    probe_every_s: float = 6 * 3600.0
    probe_s: float = 3600.0
    probe_sds: float = 3.0  # by which a probe overrates that gain
    min_rise_k: float = 0.5  # from the supply to the hottest inlets, to tell how the other inlets follow
    least_slope_per_k: float = 0.01  # a share of the cooling power; it damps a supply whose air costs nothing
    linear_supply_k: float = 3.0  # the step over which the linearised constraints hold, for a supply
    linear_fan_share: float = 1 / 6  # and for a fan, as a share of its speed
    evenness_residual_k: float = 0.08  # the rms residual at which the weight on uneven settings is 1
    evenness_uncertainty: float = 3.0  # what full uncertainty adds to that weight
    max_evenness: float = 15.0
    supply_evenness: float = 0.3  # supplies get this share of the weight, since they are modelled better than fans
    return_evenness: float = 8.0  # the weight for units under return control, which fight over any difference
    write_price: float = 4e-3  # as a share of the hall's power divided among its setpoints
    writes_per_day: int = 76  # the budget of each setpoint, or the site's if that is lower
    # The price doubles as often as the least of three ramps says. Each is its inputs, then the doublings at them.
    price_by_overspend: _Ramp = (0, 14, 28), (0, 3, 7)  # writes beyond the budget
    price_by_recent_writes: _Ramp = (25, 55), (0, 7)  # writes in the last day, so that a fresh start may spend ahead
    price_by_slack_k: _Ramp = (1.5, 3), (7, 2)  # of the tightest rack, so that leaving the fallbacks stays cheap

    # Constraints on the racks
    clearance_k: float = 0.08  # beyond the site's margin, inside which the guard lets nothing warm
    deadband_k: float = 0.08  # between a rack's target and the limit at which it calls for cooling
    noise_margin_sds: float = 3.5  # one noisy reading at the redline makes the guard cool every unit
    disturbance_sds: float = 3.0  # the margin covers a disturbance of this many rms prediction errors
    unmetered_delay_s: float = 30.0  # the further time that unmetered load takes to show in the inlets
    uncertainty_k: float = 0.7  # more margin for a rack that is new to the model
    uncertainty_slowdown: float = 0.6  # the share of the headroom that a move leaves unused at full uncertainty
    drift_residuals: float = 2.0  # downward drift beyond this many rms residuals adds margin,
    drift_gain: float = 1.5  # times this, because the fit absorbs part of a drift
    unsensed_rise: float = 0.55  # more rise above the supply air, as a share of a rack's own, if few have sensors
    least_unsensed_rise: float = 0.1  # the same for a rack that is already as hot as the return air
    usual_load_change: float = 0.04  # a larger rise in a rack's share of the load adds margin until its sensors report,
    unreported_load_gain: float = 1.5  # by this times that rise, times the rack's rise above the supply air
    touch_k: float = 0.25  # more margin each time that a rack is the first to reach its redline
    max_touch_k: float = 1.5
    touch_memory_s: float = 86_400.0
    tolerance_k: float = 0.04  # by which a rounded move may break a rack's constraint
    constrained_racks: int = 40  # the solver sees this many of the tightest racks,
    constrained_racks_per_unit: int = 6  # and this many more for each unit; the rounded move is checked on all

    # Constraints on the units
    max_cooling_k: float = 2.0  # in one move of a supply
    max_cooling_pct: float = 20.0  # in one move of a fan
    supply_spread_k: float = 2.5  # no supply warms further above the mean, so that units do not fight
    min_rise_share: float = 0.3  # of the mean rise from supply to return, so that every unit takes heat
    settled_k: float = 0.15  # a move has settled when no more than this has yet to reach the inlets
    dew_allowance_k: float = 0.5  # beyond the guard's clearance above the dew point

    # The chilled water
    valve_pct: float = 86.0  # the most open valve is kept here, under the guard's limit
    approach_by_flow: float = 0.4  # the air's approach to the water falls with this power of the airflow
    least_approach_k: float = 5.0  # for a unit whose valve is not wired
    supply_high_k: float = 0.4  # such a unit needs colder water once its air is this much too warm
    valve_memory_s: float = 600.0
    water_deadband_k: float = 0.15
    water_lag_s: float = 120.0  # until the valves have answered colder water
    water_retreat_k: float = 0.2  # at each decision, while warmer water costs more
    water_softness_k: float = 0.3

    # Rotation and staging
    rotation_k: float = 2.0  # colder supply air, once a standby unit has started
    longest_overlap_s: float = 3600.0  # after which that unit is taken to run for good
    rotation_settles_s: float = 600.0  # after the stop
    stage_every_s: float = 1800.0  # between any two starts or stops that are not urgent
    least_run_s: float = 3600.0
    longest_rest_s: float = 86_400.0  # it is then started, so that another can rest
    staging_price: float = 0.01  # the share of the power that a start or a stop must save
    run_hours_price: float = 0.02  # the share that is given up to rest a unit that has run a day more than the others
    staging_uncertainty: float = 0.5  # no unit stops until the racks are known better than this
    shown_k2h: float = 0.1  # nor until each running unit's air has varied from the others' by this many K² hours
    showing_s: float = 3 * 3600.0  # the moves that show it, at most once in `longest_rest_s`
    least_air_left: float = 0.25  # of the air that now reaches each rack, by the fitted shares
    staging_spare_k: float = 1.0  # between the load at which a unit may stop and that at which it must start
    floor_spare: float = 0.15  # the same for the floor's pressure, as a share of `min_pa`
    loss_clearance_k: float = 0.5  # under the allowable limit, after the loss of any running unit
    switches_remembered: int = 50
    switching_budgets: float = 4  # of writes, around a start or a stop, or the air would stay cold for want of them
    stops_tried: int = 3  # at each decision
    stop_margin: float = 1.2  # times the predicted rise
    stop_clearance_k: float = 0.2
    stopping_s: float = 3600.0  # a stop that has not happened by then is given up…
    stop_refused_s: float = 6 * 3600.0  # …for this long

    # The loss of a unit
    room_lags: float = 1.5  # the time constant of the whole room, in inlet lags
    min_peak_k: float = 1.0  # a smaller overshoot cannot be told from the steady state
    reserve_allowance: float = 0.25  # an overshoot may be higher by this share of the likely rise
    max_reserve_k: float = 2.0  # how far under a rack's present steady state its limit may aim
    reserve_memory_s: float = 1200.0  # the prediction is rough, so the limit follows it slowly

    # Excitation
    excitation_k: float = 1.0  # the amplitude for a supply
    excitation_pct: float = 7.0  # and for a fan
    lesson_price: float = 0.1  # the most that such a write costs, over the damping of a move by that amplitude
    return_excitation: float = 0.5  # the share of those for a unit under return control
    excitation_margins_k: tuple[float, float] = 0.6, 1.8  # more margin, which switches too and so moves all units
    switch_chance: float = 0.35  # that a signal reverses within `switch_s`
    switch_s: float = 300.0  # about the time that a room takes to respond
    excitation_fade: float = 0.2  # the last share of the period: the amplitude falls to zero in its first half


TUNING = Tuning()
