"""Where a command runs its network."""

import click


def chosen_device() -> str:
    """Says why, if a GPU that is there cannot be used."""
    from app.depth.stereo.gpu import best_device, device_warnings

    for warning in device_warnings():
        click.echo(warning, err=True)
    return best_device()
