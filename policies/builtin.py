"""The built-in policies, registered as any plugin is."""

from coolward.plugins import Command, hookimpl


@hookimpl
def coolward_policies() -> dict[str, str]:
    return {
        "fixed": "coolward.policies.fixed:Fixed",
        "trim-respond": "coolward.policies.trim_respond:TrimRespond",
        "ssp": "coolward.policies.papers.ssp:SingleSetpoint",
        "greedy": "coolward.policies.papers.ga_paper:Greedy",
        "ga": "coolward.policies.papers.ga_paper:Genetic",
        "dqn-msp": "coolward.policies.papers.dqn_paper:DqnMsp",
        "dqn-ssp": "coolward.policies.papers.dqn_paper:DqnSsp",
        "dqn-branch": "coolward.policies.papers.dqn_branch:DqnBranch",
        "ppo-msp": "coolward.policies.papers.dqn_paper:PpoMsp",
        "ddpg-msp": "coolward.policies.papers.dqn_paper:DdpgMsp",
        "mpc": "coolward.policies.mpc.policy:Mpc",
        "oracle": "coolward.policies.oracle:Oracle",
    }


@hookimpl
def coolward_commands() -> dict[str, Command]:
    return {"train": Command("Train an agent for a room or a site's model", "coolward.policies.papers.train")}
