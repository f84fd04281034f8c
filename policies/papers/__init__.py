"""The policies of the DQN and GA papers, their trained agents, and the training."""
