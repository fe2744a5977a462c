"""Double DQN with prioritised replay: the paper's Algorithm 1, in the order in which it runs."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from app.planning.orbit.polar import ACTION_COUNT
from app.planning.orbit.q_weights import QWeights
from app.training.ddqn.curve import Episode
from app.training.ddqn.orbit_env import OrbitEnv
from app.training.ddqn.q_network import build_network, export
from app.training.ddqn.recipe import Recipe
from app.training.ddqn.replay import PrioritisedReplay

_CHECKPOINTS = 12


@dataclass(frozen=True)
class Checkpoint:
    steps: int
    weights: QWeights
    episodes: tuple[Episode, ...]  # All that have finished so far.


def train(recipe: Recipe) -> Iterator[Checkpoint]:
    """Yields at even intervals, the last time at the end."""
    torch.set_num_threads(1)  # The network is so small that a second thread only waits.
    torch.manual_seed(recipe.seed)
    random = np.random.default_rng(recipe.seed)

    online = build_network(recipe.variant).eval()  # BatchNorm and dropout train only in the gradient step.
    target = copy.deepcopy(online)
    optimiser = torch.optim.Adam(online.parameters(), lr=recipe.learning_rate, fused=True)
    # These pairs include BatchNorm's running statistics, which are not parameters.
    tensor_pairs = zip(target.state_dict().values(), online.state_dict().values(), strict=True)
    followers = [pair for pair in tensor_pairs if pair[0].is_floating_point()]
    replay = PrioritisedReplay(recipe.memory, recipe.variant.state_size, recipe.alpha, random)

    envs = [OrbitEnv(recipe.variant, recipe.episode_steps) for _ in range(recipe.parallel_episodes)]
    states = np.stack([env.reset(seed=int(random.integers(2**32)))[0] for env in envs])
    returns = np.zeros(len(envs))
    episodes: list[Episode] = []

    updates = math.ceil(recipe.steps / len(envs))
    for update in range(updates):
        progress = update / updates

        # Act, greedily but for a chance of epsilon.
        with torch.no_grad():
            greedy = online(torch.from_numpy(states)).argmax(dim=1).numpy()
        explores = random.random(len(envs)) < recipe.epsilon(update * len(envs), len(episodes))
        actions = np.where(explores, random.integers(ACTION_COUNT, size=len(envs)), greedy)

        # Remember. The step limit is not terminal: the value goes on beyond it.
        for index, env in enumerate(envs):
            next_state, reward, terminated, truncated, info = env.step(actions[index])
            replay.add(states[index], actions[index], reward, next_state, terminated)
            returns[index] += reward
            if terminated or truncated:
                episodes.append(Episode.of(info["outcome"], returns[index]))
                next_state, returns[index] = env.reset()[0], 0
            states[index] = next_state

        if len(replay) >= recipe.batch_size:
            slots, transitions, importance = replay.sample(
                recipe.batch_size, beta=recipe.first_beta + (1 - recipe.first_beta) * progress
            )
            batch = {name: torch.from_numpy(transitions[name].copy()) for name in transitions.dtype.names or ()}

            # The online network picks the next action, and the target network values it.
            with torch.no_grad():
                next_actions = online(batch["next_state"]).argmax(dim=1, keepdim=True)
                next_values = target(batch["next_state"]).gather(1, next_actions).squeeze(1)
                wanted = batch["reward"] + recipe.gamma * next_values * ~batch["terminal"]

            # One gradient step on the weighted squared error.
            online.train()
            td_errors = wanted - online(batch["state"]).gather(1, batch["action"][:, None]).squeeze(1)
            online.eval()
            if recipe.anneal:
                optimiser.param_groups[0]["lr"] = recipe.learning_rate * (1 - progress)
            optimiser.zero_grad()
            (torch.from_numpy(importance) * td_errors**2).mean().backward()
            optimiser.step()
            replay.reprioritise(slots, td_errors.detach().numpy())

            # The target network follows.
            for follower, leader in followers:
                follower.lerp_(leader, recipe.tau)

        if (update + 1) * _CHECKPOINTS // updates > update * _CHECKPOINTS // updates:
            yield Checkpoint((update + 1) * len(envs), export(online, recipe.variant), tuple(episodes))
