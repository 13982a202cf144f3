"""The option that `evaluate` and `validate` share."""

import click

add_prevalence_option = click.option(
    "--prevalence",
    type=float,
    metavar="FRACTION",
    help="Also give the PPV and NPV at this fraction of the positive class, such as 0.05.",
)
