"""`meshpilot train ensemble`: joins depth models, in the shares that do best on pictures outside the test set."""

from pathlib import Path

import click

from app.cli.options import depth as shared
from app.cli.options.device import chosen_device
from app.cli.options.new_file import write_new
from app.cli.options.training import seed_option, work_option
from app.errors import BadInput
from app.training.depth.recipe import Method

_MOST_PICTURES = 500


@click.command("ensemble")
@click.argument("models", metavar="MODEL...", nargs=-1, required=True, type=click.Path(path_type=Path))
@shared.out_option
@click.option(
    "--method",
    type=click.Choice([each.value for each in Method]),
    default=Method.GENETIC.value,
    show_default=True,
    help="Whose shares to save. All four are printed.",
)
@shared.data_option
@work_option
@seed_option
@shared.force_option
def command(
    models: tuple[Path, ...], out: Path, method: str, data: Path | None, work_dir: Path, seed: int, force: bool
) -> None:
    """Join models from `meshpilot train depth`. Give the --data that they were trained on."""
    shared.check_weights_out(out, force=force)
    from app.networks.mono.ensemble import Ensemble  # Brings torch; --help need not wait.
    from app.networks.mono.files import MOST_MEMBERS, ensemble_bytes, load_ensemble
    from app.training.depth.pairs import Split, spread
    from app.training.depth.scores import Trial
    from app.training.depth.shares import error_products, fit_shares, rmse_m

    networks = [network for model in models[: MOST_MEMBERS + 1] for network in load_ensemble(model).networks]
    if not 2 <= len(networks) <= MOST_MEMBERS:
        raise BadInput(f"An ensemble has 2 to {MOST_MEMBERS} members. Give that many models.")
    members = Ensemble(networks).to(chosen_device())
    source = shared.source_of(data, work_dir, sparse=members.needs_points)
    pairs = spread(source.pairs(Split.VALIDATION), _MOST_PICTURES)
    click.echo(f"Fitting on {len(pairs)} validation pictures.")
    products = error_products(Trial.usual(pairs, sparse=members.needs_points).depths(members.each_estimate, pairs))

    for network, squared in zip(networks, products.diagonal(), strict=True):
        click.echo(f"{network.design.encoder:<14} RMSE {squared**0.5:.4f} m")
    fits = {each: fit_shares(each, products, seed) for each in Method}
    for each, shares in fits.items():
        listed = " ".join(f"{share:.3f}" for share in shares)
        click.echo(f"{each:<14} RMSE {rmse_m(products, shares):.4f} m, shares {listed}")
    write_new(out, ensemble_bytes(Ensemble(networks, fits[Method(method)].tolist()), method=method))
    click.echo(f"Saved the {method} ensemble, with its members in it, as {out}.")
