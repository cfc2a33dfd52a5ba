"""Small PyTorch models, and the loaders that tests and benchmarks name with --loader."""

import dataclasses

import torch


class Tagger(torch.nn.Module):
    """Gives wrong answers outside eval mode, or with its arguments swapped."""

    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding(50, 8)
        self.dropout = torch.nn.Dropout()
        self.head = torch.nn.Linear(8, 3)

    def forward(self, ids, scale):
        return self.head(self.dropout(self.table(ids))) * scale


@dataclasses.dataclass
class Turn:
    endpoint_logits: torch.Tensor


class Detector(torch.nn.Module):
    def forward(self, features, mask):
        assert torch.is_inference_mode_enabled() and not self.training
        assert torch.get_num_threads() == 2
        return Turn((features * mask[:, None]).mean((1, 2)))


def load_tagger(path, map_location):
    checkpoint = torch.load(path, map_location=map_location, weights_only=False)
    model = Tagger()
    model.load_state_dict(checkpoint["weights"])
    return model, checkpoint


def load_detector(path, map_location):
    torch.set_num_threads(1)
    return Detector()
