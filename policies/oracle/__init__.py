"""`oracle`: the limit for the others. It knows the true plant and the load, so it runs only in a simulation."""

from coolward.policies.oracle.policy import Oracle, OracleOptions

__all__ = ["Oracle", "OracleOptions"]
