"""The settings of a run: read from YAML and overrides, checked, and filled in with defaults."""

from mpimutsel.settings.loading import load_settings
from mpimutsel.settings.models import MODELS, Model
from mpimutsel.settings.priors import Priors
from mpimutsel.settings.schema import Fixed, Mcmc, Penalty, Settings
from mpimutsel.settings.sources import parse_assignment

__all__ = ["MODELS", "Fixed", "Mcmc", "Model", "Penalty", "Priors", "Settings", "load_settings", "parse_assignment"]
