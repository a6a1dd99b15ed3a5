"""What is printed when a run or a sweep ends."""

import os
from collections import Counter
from pathlib import Path

from tttlab.commands.terminal import print_table, say
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.game.rules import SEATS
from tttlab.invocation import command_line
from tttlab.jobs.job import ELSEWHERE, SKIPPED, UNSTARTED, Job, Outcome
from tttlab.reporting.labels import ceiling_text, counted, percent, second_seat_note
from tttlab.tracking.address import Address, resolve_address
from tttlab.tracking.recorder import UNSENT
from tttlab.tracking.run import FAILED, FIGURE_FILE, FINISHED, KILLED
from tttlab.tracking.store import open_store

_MOST_ROWS = 30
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
    by_default = not os.environ.get("MLFLOW_TRACKING_URI") and address == resolve_address(None)
    from_environment = address.uri == os.environ.get("MLFLOW_TRACKING_URI", "").rstrip("/")
    if by_default or from_environment:
        return command_line(*arguments)
    return command_line(*arguments, "--uri", address.redact(address.uri))


def _beatable(metrics: dict[str, float], seeds: int) -> str:
    share = metrics["exact/unbeatable"]
    seats = [
        seat for seat in SEATS if metrics[f"exact/{seat}/loss"] + metrics[f"exact/{seat}/invalid"]
    ]
    if not seats:
        return (
            "no, in neither seat"
            if share == 1
            else "not in the sampled answers, which proves nothing"
        )
    where = "in both seats" if len(seats) == 2 else f"in the {seats[0]} seat"
    if seeds == 1:
        return f"yes, {where}"
    return f"yes, {where}; {percent(share)} of the seeds are proven unbeatable"


def _print_results(job: Job, outcome: Outcome) -> None:
    metrics, config = outcome.metrics, job.config
    seeds = (
        counted(config["seeds"], "seed")
        if outcome.status in (FINISHED, SKIPPED)
        else "the seeds that began"
    )
    over = f", mean of {seeds}" if config["seeds"] > 1 else ""
    print(f"{job.name}: after {counted(outcome.episodes, 'episode')}{over}\n")
    window = f"last {counted(min(config['window'], outcome.episodes), 'game')}"
    rows = [[window, *(percent(metrics[f"{each}_rate"]) for each in SEAT_OUTCOMES), ""]]
    for prefix, whose in (("exact", ""), ("opponent_exact", "opponent, ")):
        kind = "estimate" if metrics.get(f"{prefix}/estimated") else "exact"
        for seat, name in enumerate(SEATS):
            if f"{prefix}/{name}/win" in metrics:
                results = (percent(metrics[f"{prefix}/{name}/{each}"]) for each in SEAT_OUTCOMES)
                rows.append([f"{whose}{kind}, {name}", *results, ceiling_text(seat)])
    print_table(["", *SEAT_OUTCOMES, "ceiling"], rows, text_columns=(0, 5))
    print("\nThe first row is training. The others are the policy against random, by seat.")
    print(second_seat_note())
    if forfeits := metrics["opponent_invalid_rate"]:
        print(f"The opponent's invalid moves ended {percent(forfeits)} of the games.")
    if metrics.get("exact/estimated") or metrics.get("opponent_exact/estimated"):
        side = "agent" if metrics.get("exact/estimated") else "opponent"
        print(f"An estimate, as its answers vary. If it explores, set {side}.eval_attrs.epsilon=0.")
    print(f"\nCan be beaten: {_beatable(metrics, config['seeds'])}")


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
    if outcome.metrics:
        _print_results(job, outcome)
    if outcome.run_id and outcome.metrics and not outcome.unsent:
        print(f"Run:     {outcome.run_id}")
        store = open_store(job.address, writing=True)
        folder = store.artifact_folder(store.run(outcome.run_id))
        print(f"Figure:  {folder / FIGURE_FILE if folder else f'{FIGURE_FILE}, in the UI'}")
        if outcome.status != FAILED:
            print(f"Inspect: {_on_store(job.address, 'check', outcome.run_id[:8])}")
        print(f"Browse:  {_on_store(job.address, 'ui')}", flush=True)
    if outcome.status == KILLED:
        say("Interrupted. The run is stored as KILLED, with its curves and agent so far.")
    elif outcome.status == UNSTARTED:
        say("Interrupted before training began.")
    elif outcome.status == FAILED:
        say(f"Error: {outcome.cause}")
        _say_unsent(job.address, [outcome])


def print_sweep(jobs: list[Job], outcomes: list[Outcome]) -> None:
    if len(jobs) == 1 and outcomes[0].metrics:
        _print_results(jobs[0], outcomes[0])
        print()
    done = [outcome for outcome in outcomes if outcome.status in (FINISHED, SKIPPED)]
    done.sort(key=lambda each: -round(sum(each.metrics[f"exact/{seat}/win"] for seat in SEATS), 12))
    shown = ("exact/first/win", "exact/second/win", "exact/unbeatable", "win_rate")
    rows = [
        [
            str(rank),
            each.name + (" (estimated)" if each.metrics.get("exact/estimated") else ""),
            *(percent(each.metrics[metric]) for metric in shown),
            str(each.run_id)[:8],
        ]
        for rank, each in enumerate(done[:_MOST_ROWS], 1)
    ]
    if rows:
        print("Ranked by exact wins against random in the first and the second seat:\n")
        print_table(["", "run", "first", "second", "unbeatable", "win_rate", "id"], rows, (1,))
        if len(done) > len(rows):
            print(f"… and {len(done) - len(rows):,} more, which the report lists.")
        print(f"\nCeilings: first {ceiling_text(0)}, second {ceiling_text(1)}.")
    counts = Counter(outcome.status for outcome in outcomes)
    print(
        "Jobs:",
        ", ".join(f"{counts[key]:,} {word}" for key, word in _STATUS_WORDS.items() if counts[key])
        + ".",
    )
    if done:
        for experiment in dict.fromkeys(job.config["tracking"]["experiment"] for job in jobs):
            print(
                f"Report: {_on_store(jobs[0].address, 'report', f'--experiment={experiment}')}",
                flush=True,
            )
    for outcome in outcomes:
        if outcome.status == FAILED:
            say(f"\nFailed: {outcome.name}\n{outcome.cause}")
    _say_unsent(jobs[0].address, outcomes)
    if counts.keys() & {FAILED, KILLED, UNSTARTED}:
        say("To run only what is missing, repeat the command with resume=true.")
