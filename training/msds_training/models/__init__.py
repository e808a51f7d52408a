from msds_training.models.bilstm import BiLstm
from msds_training.models.logistic import Logistic

MODELS: dict[str, type[Logistic] | type[BiLstm]] = {"logistic": Logistic, "bilstm": BiLstm}
