"""Conversation with on-demand machine reading (Qin et al. 2019)."""

import torch
from torch import Tensor, nn

from generation.batches import Batch
from generation.config import Config
from generation.models.base import ResponseModel, State
from generation.models.layers import (
    BiLstm,
    ProjectedAttention,
    feed_forward,
    masked_softmax,
    optional_norm,
)
from generation.text.vocabulary import PAD


class Cmr(ResponseModel):
    def __init__(self, config: Config, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        lexicon, decoder = config.lexicon_width, config.decoder_width
        width = 2 * config.encoder_width  # of a contextual encoding, and of the memory
        aids = config.reading_aids
        self.attention_scale = width**-0.5 if aids else 1.0

        self.history_lexicon = nn.Sequential(
            feed_forward(config.embedding_width, lexicon), optional_norm(lexicon, aids)
        )
        self.document_lexicon = nn.Sequential(
            feed_forward(config.embedding_width, lexicon), optional_norm(lexicon, aids)
        )
        self.context = BiLstm(lexicon, config.encoder_width)
        self.context_norm = optional_norm(width, aids)
        self.cross_attention = ProjectedAttention(width, width, self.attention_scale)
        self.self_attention = ProjectedAttention(2 * width, width, self.attention_scale)
        self.rearrange = BiLstm(4 * width, config.encoder_width)
        self.memory_norm = optional_norm(width, aids)
        self.lexicon_shortcut: nn.Module | None = None
        if aids:
            self.lexicon_shortcut = nn.Identity() if lexicon == width else nn.Linear(lexicon, width)

        self.summary_score = nn.Linear(width, 1, bias=False)
        self.bridge = nn.Linear(width, decoder)
        self.cell = nn.GRUCell(self.decoder_input_width, decoder)
        self.query = nn.Linear(decoder, width, bias=False)
        self.combine = nn.Linear(decoder + width, decoder, bias=False)

    def encode(self, batch: Batch) -> State:
        history_mask, document_mask = batch.history != PAD, batch.document != PAD
        _, history = self._read(batch.history, self.history_lexicon)  # [batch, history, width]
        words, document = self._read(batch.document, self.document_lexicon)

        asked = self.cross_attention(document, history, history_mask.unsqueeze(1))
        joined = self.dropout(torch.cat([document, asked], dim=2))  # [batch, document, 2 * width]
        itself = torch.eye(joined.size(1), dtype=torch.bool, device=joined.device)
        related = self.self_attention(joined, joined, document_mask.unsqueeze(1) & ~itself)
        memory = self.memory_norm(self.rearrange(torch.cat([joined, related], 2), document_mask))
        if self.lexicon_shortcut is not None:
            memory = memory + document + self.lexicon_shortcut(words)

        weights = masked_softmax(self.summary_score(history).mT, history_mask.unsqueeze(1))
        hidden = self.bridge((weights @ history).squeeze(1))  # [batch, decoder]
        return hidden, self.dropout(memory), document_mask

    def _read(self, tokens: Tensor, lexicon: nn.Module) -> tuple[Tensor, Tensor]:
        """The lexicon encoding and the contextual encoding."""
        words = lexicon(self.dropout(self.embedding(tokens)))
        return words, self.context_norm(self.context(self.dropout(words), tokens != PAD))

    def advance(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        hidden, memory, mask = state
        features = []
        for embedded in inputs.unbind(1):
            proposal = self.cell(embedded, hidden)  # the paper's z_t
            query = (self.query(proposal) * self.attention_scale).unsqueeze(1)  # [batch, 1, width]
            read = masked_softmax(query @ memory.mT, mask.unsqueeze(1)) @ memory
            hidden = self.combine(torch.cat([proposal, read.squeeze(1)], dim=1)).tanh()
            features.append(hidden)
        return torch.stack(features, dim=1), (hidden, memory, mask)
