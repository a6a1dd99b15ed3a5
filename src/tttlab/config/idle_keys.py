"""Which settings can have no effect, given the others."""

from tttlab.config.players import SELF, player_name
from tttlab.config.settings import Config
from tttlab.training.training import SIDES


def _idle_player_key(section: Config, key: str) -> str | None:
    if key in ("load_seed", "load_side"):
        return None if section["load"] else "nothing is loaded"
    if section.get("frozen") and key not in ("load", "frozen", "source"):
        learning_only = key.startswith(("alpha", "epsilon", "gamma", "tell_result"))
        if learning_only or section["load"]:
            return "a frozen agent plays a fixed policy"
    if key == "alpha_power" and section.get("alpha", "visits") != "visits":
        return "alpha is a constant"
    if key.startswith("epsilon_") and section.get("epsilon", "linear") != "linear":
        return "epsilon is a constant"
    if key == "initial_value" and section.get("load"):
        return "the values are loaded"
    if key == "ties" and section.get("noise") == 1:
        return "every move is random"
    return None


def _idle_reward(config: Config, key: str) -> str | None:
    players = [config[side] for side in SIDES if config[side]["_target_"] != SELF]
    deaf = ("random", "minimax", "menace", "negamax")
    listeners = [each for each in players if not (player_name(each) in deaf or each.get("frozen"))]
    if not listeners:
        return "neither player learns from rewards"
    if key == "step" and all(player_name(each) == "score" for each in listeners):
        return "score hears only the final reward"
    if key == "loss" and all(each.get("tell_result") is False for each in listeners):
        return "without tell_result=true a Python class never hears of a loss"
    lawful = (*deaf, "score", "td")
    may_err = [
        each for each in players if player_name(each) not in lawful and not each.get("mask_illegal")
    ]
    if key in ("invalid", "opponent_invalid") and not may_err:
        return "neither player can take a taken field"
    facing_error = config["opponent"]["_target_"] == SELF or any(
        other is not each for each in listeners for other in may_err
    )
    if key == "opponent_invalid" and not facing_error:
        return "no learner's opponent can take a taken field"
    return None


def idle_reason(config: Config, key: str) -> str | None:
    """Why setting `key` can have no effect on this config, if so."""
    group, _, name = key.partition(".")
    if group in SIDES and name:
        return _idle_player_key(config[group], name)
    if group == "rewards":
        return _idle_reward(config, name)
    if key == "swap_every" and config["seat"] != "alternate":
        return f"seat={config['seat']} never swaps"
    return None
