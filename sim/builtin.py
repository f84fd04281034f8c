"""The built-in thermal models, rooms and their commands, registered as any plugin is."""

from coolward.plugins import Command, hookimpl

_COMMANDS = "coolward.sim.commands"


@hookimpl
def coolward_models() -> dict[str, str]:
    return {
        "physical": "coolward.sim.models.physical:PhysicalModel",
        "lasso": "coolward.sim.models.lasso:LassoModel",
        "forest": "coolward.sim.models.forest:ForestModel",
        "svr": "coolward.sim.models.svr:SvrModel",
        "xgboost": "coolward.sim.models.boosted:BoostedModel",
        "ann": "coolward.sim.models.ann:AnnModel",
        "prelu": "coolward.sim.models.prelu:PreluModel",
    }


@hookimpl
def coolward_plants() -> dict[str, str]:
    return {
        "paper": "coolward.sim.paper.room:PaperRoom",
        "hall": "coolward.sim.hall.room:Hall",
        "energyplus": "coolward.sim.energyplus.room:EnergyPlusRoom",
        "openfoam": "coolward.sim.cfd.plant:OpenFoamRoom",
    }


@hookimpl
def coolward_commands() -> dict[str, Command]:
    return {
        "bench": Command("Compare policies in simulated rooms", f"{_COMMANDS}.bench"),
        "model fit": Command("Fit a thermal model to a data set or a trend export", f"{_COMMANDS}.model_fit"),
        "model predict": Command("Predict inlets with a fitted model", f"{_COMMANDS}.model_predict"),
        "model compare": Command("Compare the kinds of thermal model on a data set", f"{_COMMANDS}.model_compare"),
        "sim sample": Command("Make a training set from a simulated room", f"{_COMMANDS}.sample"),
        "sim cfd": Command("Make a training set from a room file with OpenFOAM", f"{_COMMANDS}.cfd"),
    }
