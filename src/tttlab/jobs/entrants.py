"""A job's two players, with whatever they load from earlier runs."""

from tttlab.agents.fixed import fixed
from tttlab.agents.python.recipe import PythonClass
from tttlab.config.players import build_player, player_name
from tttlab.config.settings import Config, plan_of
from tttlab.errors import InputError
from tttlab.tracking.address import Address
from tttlab.tracking.reading import chosen_seed, load_agent
from tttlab.tracking.store import open_store
from tttlab.training.replicate import Entrant
from tttlab.training.snapshot import Snapshot, new_policy, start_from
from tttlab.training.training import SIDES, Training


def _saved_agent(config: Config, side: str, address: Address) -> Snapshot:
    section, store = config[side], open_store(address, writing=False)
    run = store.run(section["load"])
    saved_side = section["load_side"]
    saved = load_agent(store, run, saved_side, chosen_seed(run, section["load_seed"]))
    kind = run.params["agent" if run.params[saved_side] == "self" else saved_side]
    if kind != player_name(section):
        raise InputError(
            f"the {saved_side} of run {run} is {kind}, not {player_name(section)}. "
            f"Set {side}={kind}."
        )
    return saved


def entrant(config: Config, side: str, address: Address) -> Entrant | None:
    section = config[side]
    player = build_player(side, section)
    if player is None or not (section.get("load") or section.get("frozen")):
        return player
    if not section["load"]:
        if isinstance(player, PythonClass):
            raise InputError(
                f"{side}.frozen needs {side}.load: a class cannot be kept from learning."
            )
        player.policy(untrained := new_policy())
        return fixed(untrained)
    try:
        saved = _saved_agent(config, side, address)
        if section["frozen"]:
            return fixed(saved.policy)
        start_from(player, saved)
    except InputError as error:
        raise InputError(f"{side}.load: {error}") from error
    return player


def new_training(config: Config, address: Address) -> Training:
    agent, opponent = (entrant(config, side, address) for side in SIDES)
    assert agent is not None
    return Training(agent, opponent, plan_of(config))
