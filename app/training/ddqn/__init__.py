"""The orbit planner: its environment, its Double DQN, and the paper's figures."""
