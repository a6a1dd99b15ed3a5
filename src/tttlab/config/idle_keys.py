"""Which settings can have no effect, given the others. Each agent declares its part in that."""

from tttlab.config.job import Job
from tttlab.config.players import PlayerSpec

_OF_LEARNING = ("alpha", "epsilon", "gamma", "tell_result")


def _idle_setting(player: PlayerSpec, key: str) -> str | None:
    if loading := player.loading:
        if key in ("load_seed", "load_side"):
            return None if loading.load else "nothing is loaded"
        unused = key.startswith(_OF_LEARNING) or (loading.load and key in player.settings)
        if loading.frozen and unused and key not in ("source", "eval_simulations"):
            return "a frozen agent plays a fixed policy"
        if loading.load and key == "initial_value":
            return "the values are loaded"
    if key == "symmetry" and player.settings.get(key) and player.game.symmetries() is None:
        return f"{player.game} has no symmetries"
    return player.traits.idle.get(key)


def _idle_reward(job: Job, key: str) -> str | None:
    listeners = [each for each in job.players if each.learns and each.traits.hears_rewards]
    if not listeners:
        return "neither player learns from rewards"
    if all(key in each.traits.idle for each in listeners):
        return listeners[0].traits.idle[key]
    may_err = [each for each in job.players if each.traits.may_err]
    if key in ("rewards.invalid", "rewards.opponent_invalid") and not may_err:
        return "neither player can take a taken field"
    faces_error = not job.opponent or any(a is not b for a in listeners for b in may_err)
    if key == "rewards.opponent_invalid" and not faces_error:
        return "no learner's opponent can take a taken field"
    return None


def idle_reason(job: Job, key: str) -> str | None:
    """Why setting `key` can have no effect on this job, if so."""
    group, _, name = key.partition(".")
    if player := next((each for each in job.players if each.side == group), None):
        return _idle_setting(player, name)
    if group == "rewards":
        return _idle_reward(job, key)
    if key == "swap_every" and job.plan.seat != "alternate":
        return f"seat={job.plan.seat} never swaps"
    return None
