import torch
from torch import Tensor, nn

from generation.batches import Batch
from generation.config import Config
from generation.models.base import ResponseModel, State
from generation.text.vocabulary import PAD


class Seq2Seq(ResponseModel):
    """A GRU over the history whose last state starts a GRU decoder. It never sees the document."""

    def __init__(self, config: Config, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        width = config.decoder_width
        self.encoder = nn.GRU(config.embedding_width, width, batch_first=True)
        self.bridge = nn.Linear(width, width)
        self.decoder = nn.GRU(self.decoder_input_width, width, batch_first=True)

    def summarise(self, batch: Batch) -> Tensor:
        """The encoder's last state, [batch, width]."""
        states, _ = self.encoder(self.dropout(self.embedding(batch.history)))
        last = (batch.history != PAD).sum(1) - 1
        rows = torch.arange(len(last), device=last.device)
        summary: Tensor = states[rows, last]
        return summary

    def encode(self, batch: Batch) -> State:
        return (self.bridge(self.summarise(batch)),)

    def advance(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        features, hidden = self.decoder(inputs, state[0].unsqueeze(0))
        return features, (hidden.squeeze(0),)
