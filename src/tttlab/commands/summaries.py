"""What is printed when a run or a sweep ends."""

import math
import os
from collections import Counter
from pathlib import Path

from tttlab.commands.boards import proof_name
from tttlab.commands.terminal import print_table, say
from tttlab.config.composer import Request
from tttlab.config.job import Job
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.game.solver import seat_value
from tttlab.game.tables import SEATS, Game
from tttlab.invocation import command_line
from tttlab.jobs.runner import ELSEWHERE, SKIPPED, UNSTARTED, Outcome
from tttlab.jobs.searching import confirmation
from tttlab.jobs.session import Session
from tttlab.reporting.labels import ceiling_text, counted, percent
from tttlab.reporting.metrics import Metric
from tttlab.tracking.address import Address, resolve_address
from tttlab.tracking.journal import UNSENT
from tttlab.tracking.run import EXPLORER_FILE, FAILED, FIGURE_FILE, FINISHED, KILLED
from tttlab.tracking.store import open_store
from tttlab.training.rivals import RESULTS

_MOST_ROWS = 30
_ONLY_SAMPLED = "in the sampled answers, which proves nothing"
_STATUS_WORDS = {
    FINISHED: "finished",
    SKIPPED: "finished before",
    ELSEWHERE: "being run by another process",
    KILLED: "stopped",
    UNSTARTED: "not started",
    FAILED: "failed",
}


def _on_store(address: Address, *arguments: str) -> str:
    """A command that will use this store."""
    named = os.environ.get("MLFLOW_TRACKING_URI", "").rstrip("/")
    if address.uri == named or (not named and address == resolve_address(None)):
        return command_line(*arguments)
    return command_line(*arguments, "--uri", address.redact(address.uri))


def _beatable(metrics: dict[str, float], seeds: int) -> str:
    share = metrics["exact/unbeatable"]
    seats = [
        seat for seat in SEATS if metrics[f"exact/{seat}/loss"] + metrics[f"exact/{seat}/invalid"]
    ]
    if not seats:
        return "no, in neither seat" if share == 1 else f"not {_ONLY_SAMPLED}"
    where = "in both seats" if len(seats) == 2 else f"in the {seats[0]} seat"
    if seeds == 1:
        return f"yes, {where}"
    return f"yes, {where}; {percent(share)} of the seeds are proven unbeatable"


def _verdict(game: Game, metrics: dict[str, float], seeds: int) -> str:
    if not seat_value(game, 0):
        return f"Can be beaten: {_beatable(metrics, seeds)}"
    won, lost = SEATS[:: seat_value(game, 0)]
    share = metrics["exact/optimal"]
    if share == 1:
        answer = f"yes, it wins every game in the {won} seat"
    elif not any(metrics[f"exact/{won}/{each}"] for each in SEAT_OUTCOMES[1:]):
        answer = _ONLY_SAMPLED
    else:
        answer = f"no, an opponent can keep it from winning in the {won} seat"
        if seeds > 1:
            answer += f"; {percent(share)} of the seeds are proven optimal"
    return f"In {game} the {lost} seat is lost by force, whatever it plays.\nOptimal: {answer}"


def _result_rows(job: Job, outcome: Outcome) -> list[list[str]]:
    metrics = outcome.metrics
    window = f" last {counted(min(job.plan.window, outcome.episodes), 'game')}"
    rates = [percent(metrics[f"{each}_rate"]) for each in SEAT_OUTCOMES]
    rows = [["In training"], [window, *rates]]
    for prefix, title in (("exact", "Against random"), ("opponent_exact", "Opponent vs random")):
        if f"{prefix}/win" not in metrics:
            continue
        rows.append([title])
        kind = "estimate" if metrics.get(f"{prefix}/estimated") else "exact"
        for seat, name in enumerate(SEATS):
            results = (percent(metrics[f"{prefix}/{name}/{each}"]) for each in SEAT_OUTCOMES)
            rows.append([f" {kind}, {name} seat", *results, ceiling_text(job.game, seat)])
    for name in job.rivals.names:
        kind = "estimate" if metrics.get(f"vs/{name}/estimated") else "exact"
        results = (percent(metrics[f"vs/{name}/{each}"]) for each in RESULTS[:3])
        rows += [[f"Against {name}"], [f" {kind}, both seats", *results]]
    return rows


def print_results(job: Job, outcome: Outcome) -> None:
    metrics, plan = outcome.metrics, job.plan
    if not metrics:
        return
    seeds = counted(plan.seeds, "seed") if outcome.is_done else "the seeds that began"
    over = f", mean of {seeds}" if plan.seeds > 1 else ""
    print(f"{job.name}: after {counted(outcome.episodes, 'episode')}{over}\n")
    headings = ["", *SEAT_OUTCOMES, "ceiling on wins"]
    print_table(headings, _result_rows(job, outcome), text_columns=(0, 5))
    print()
    if forfeits := metrics["opponent_invalid_rate"]:
        print(f"The opponent's invalid moves ended {percent(forfeits)} of the games.")
    if metrics.get("exact/estimated") or metrics.get("opponent_exact/estimated"):
        side = "agent" if metrics.get("exact/estimated") else "opponent"
        fix = (
            f" If it explores, set {side}.eval_attrs.epsilon=0, and then draw none."
            if job.runs_users_code
            else ""
        )
        print(f"An estimate, as it draws random numbers or its answers vary.{fix}")
    print(_verdict(job.game, metrics, plan.seeds))
    exploitability = f"{metrics['exact/exploitability']:.4g}"
    print(f"Exploitability: {exploitability} (its best opponent's wins minus losses)", flush=True)


def _print_places(job: Job, run_id: str, failed: bool) -> None:
    from tttlab.reporting.explorer import has_page  # slow to import

    store = open_store(job.address, writing=True)
    folder = store.artifact_folder(store.run(run_id))
    figure, page = (
        folder / name if folder else f"{name}, in the UI" for name in (FIGURE_FILE, EXPLORER_FILE)
    )
    print(f"Run:     {run_id}")
    print(f"Figure:  {figure}")
    if not failed:
        if not has_page(job.game):
            play = _on_store(job.address, "play", run_id[:8])
            page = f"{play} ({job.game} is too large for an explorer page)"
        print(f"Play:    {page}")
        print(f"Inspect: {_on_store(job.address, 'check', run_id[:8])}")
    print(f"Browse:  {_on_store(job.address, 'ui')}", flush=True)


def _say_unsent(address: Address, outcomes: list[Outcome]) -> None:
    folders = [outcome.unsent for outcome in outcomes if outcome.unsent]
    if folders:
        # Name the folder of unsent runs as a whole, but never all of the temporary folder.
        tops = (path.parent if path.parent.name == UNSENT else path for path in map(Path, folders))
        places = dict.fromkeys(map(str, tops))
        command = _on_store(address, "upload", *places)
        say(f"The results are kept on disk. Once the store works, run: {command}")


def print_run(job: Job, outcome: Outcome) -> None:
    if outcome.status in (SKIPPED, ELSEWHERE):
        say(f"Nothing to do: this job is {_STATUS_WORDS[outcome.status]}, as run {outcome.run_id}.")
        print_results(job, outcome)
    if outcome.run_id and outcome.metrics and not outcome.unsent:
        _print_places(job, outcome.run_id, outcome.status == FAILED)
    if outcome.status == KILLED:
        say("Interrupted. The run is stored as KILLED, with its curves and agent so far.")
    elif outcome.status == UNSTARTED:
        say("Interrupted before training began.")
    elif outcome.status == FAILED:
        say(f"Error: {outcome.cause}")
        _say_unsent(job.address, [outcome])


def _print_ranking(done: list[tuple[Job, Outcome]], direction: str) -> None:
    """Of jobs on one game."""
    game, objective = done[0][0].game, done[0][0].objective
    proof = proof_name(game)
    shown = {"first": "exact/first/win", "second": "exact/second/win"}
    shown |= {proof: f"exact/{proof}", "win_rate": "win_rate"}
    best = "lowest" if direction == "minimize" else "highest"
    if objective == "exact/win":
        print(f"Ranked by exact wins against random in both seats, the {best} first:\n")
    else:
        print(f"Ranked by {objective}, the {best} first, beside exact wins against random:\n")
        shown = {objective: objective} | shown
    rows = [
        [
            str(rank),
            job.name + (" (estimated)" if outcome.metrics.get("exact/estimated") else ""),
            *(_shown(metric, outcome.metrics[metric]) for metric in shown.values()),
            str(outcome.run_id)[:8],
        ]
        for rank, (job, outcome) in enumerate(done[:_MOST_ROWS], 1)
    ]
    print_table(["", "run", *shown, "id"], rows, (1,))
    if len(done) > len(rows):
        print(f"… and {len(done) - len(rows):,} more, which the report lists.")
    print(f"\nCeilings: first {ceiling_text(game, 0)}, second {ceiling_text(game, 1)}.")
    if value := seat_value(game, 0):
        print(
            f"The {SEATS[value > 0]} seat is lost by force. Optimal means always winning the other."
        )
    print()


def _shown(name: str, value: float) -> str:
    return percent(value) if Metric(name).is_share else f"{value:.4f}"


def _print_best_trial(session: Session, request: Request, job: Job, outcome: Outcome) -> None:
    """The best of many owes something to luck, which new seeds take away."""
    value = _shown(job.objective, outcome.metrics[job.objective])
    print(f"Best trial: {job.name} ({str(outcome.run_id)[:8]}), with {job.objective} {value}.")
    print(f"Confirm it on new seeds: {command_line(*confirmation(request, session.planned, job))}")


def print_sweep(session: Session, request: Request) -> None:
    ended = list(zip((job for _, job in session.planned), session.outcomes, strict=False))
    address, sign = ended[0][0].address, 1 if session.direction == "minimize" else -1
    if len(ended) == 1 and ended[0][1].metrics:
        print_results(*ended[0])
        print()
    done = [(job, outcome) for job, outcome in ended if outcome.is_done]
    scores = {id(job): sign * round(outcome.metrics[job.objective], 12) for job, outcome in done}
    done.sort(key=lambda pair: (math.isnan(scores[id(pair[0])]), scores[id(pair[0])]))
    games = dict.fromkeys(job.game for job, _ in ended)
    by_game = [each for game in games if (each := [one for one in done if one[0].game == game])]
    for ranked in by_game:
        if len(games) > 1:
            print(f"{ranked[0][0].game}: {ranked[0][0].game.description}")
        _print_ranking(ranked, session.direction)
    counts = Counter(outcome.status for _, outcome in ended)
    tally = (f"{counts[key]:,} {word}" for key, word in _STATUS_WORDS.items() if counts[key])
    print(f"Jobs: {', '.join(tally)}.")
    if request.is_search:
        print(
            f"{counted(session.trials, 'trial')} tried {counted(len(ended), 'distinct setting')}."
        )
        for ranked in by_game:
            _print_best_trial(session, request, *ranked[0])
    for experiment in dict.fromkeys(job.experiment for job, _ in done):
        print(f"Report: {_on_store(address, 'report', f'--experiment={experiment}')}", flush=True)
    for job, outcome in ended:
        if outcome.status == FAILED:
            say(f"\nFailed: {job.name}\n{outcome.cause}")
    _say_unsent(address, session.outcomes)
    if request.is_search:
        if counts[FAILED] and session.trials < request.trials:
            say("A failed trial ends a search, unless you set hydra.sweeper.max_failure_rate=1.")
    elif counts.keys() & {FAILED, KILLED, UNSTARTED}:
        say("To run only what is missing, repeat the command with resume=true.")
