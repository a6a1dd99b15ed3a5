"""Okabe and Ito's seven colours and three of Paul Tol's, chosen for colour-blind readers."""

COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288"),
)
FADED = "#c8c8c8"
GRID = "#e8e8e8"
OUTCOME_COLOURS = {
    "win": "#0072B2",
    "draw": "#999999",
    "loss": "#D55E00",
    "invalid": "#CC79A7",
    "opponent_invalid": "#56B4E9",
}
