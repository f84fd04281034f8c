"""The built-in policies, registered as any plugin is."""

from coolward.plugins import Command, hookimpl


@hookimpl
def coolward_policies() -> dict[str, str]:
    return {
        "fixed": "coolward.policies.fixed:Fixed",
        "trim-respond": "coolward.policies.trim_respond:TrimRespond",
        "ssp": "coolward.policies.ssp:SingleSetpoint",
        "greedy": "coolward.policies.greedy:Greedy",
        "ga": "coolward.policies.ga:Genetic",
        "dqn-msp": "coolward.policies.dqn_msp:DqnMsp",
        "dqn-ssp": "coolward.policies.dqn_ssp:DqnSsp",
        "dqn-branch": "coolward.policies.dqn_branch:DqnBranch",
        "ppo-msp": "coolward.policies.ppo_msp:PpoMsp",
        "ddpg-msp": "coolward.policies.ddpg_msp:DdpgMsp",
        "mpc": "coolward.policies.mpc.policy:Mpc",
        "oracle": "coolward.policies.oracle:Oracle",
    }


@hookimpl
def coolward_commands() -> dict[str, Command]:
    return {"train": Command("Train an agent for a room or a site's model", "coolward.policies.training.command")}
