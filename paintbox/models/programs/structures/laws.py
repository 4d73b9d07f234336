"""Which structure serves which law."""

from paintbox.models.programs.statements import StatementError
from paintbox.models.programs.structures.base import Structure
from paintbox.models.programs.structures.buffet import Buffet
from paintbox.models.programs.structures.layers import Layers
from paintbox.models.programs.structures.rows import Colours, Frequencies, Sets
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.allocations.finite import FeatureFrequencies, FeaturePaintbox
from paintbox.partitions.dependent.chains import DependentPaintbox
from paintbox.partitions.dependent.given import GivenPaintboxes
from paintbox.partitions.factorial import FactorialPaintbox
from paintbox.partitions.laws.base import Law


def structure_of(law: object) -> Structure:
    match law:
        case Law():
            return Layers([law])
        case FactorialPaintbox():
            return Layers(law.laws, tied=[features for _, features in law._groups()])
        case DependentPaintbox():
            return Layers(law.laws, law.colours)
        case GivenPaintboxes():
            return Colours(law)
        case IndianBuffet():
            return Buffet(law)
        case FeatureFrequencies():
            return Frequencies(law)
        case FeaturePaintbox():
            return Sets(law)
    raise StatementError(
        f"{law!r} is no law of a partition. Give one such as pb.DirichletProcess(1.0), "
        "pb.FactorialPaintbox(law, features=2) or pb.IndianBuffet()"
    )
