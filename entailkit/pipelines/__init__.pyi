from .audits import audit as audit
from .catalogue import models as models
from .comparison import compare as compare
from .explanations import explain as explain
from .matrices import features as features
from .scoring import evaluate as evaluate
from .scoring import score as score
from .training import train as train
