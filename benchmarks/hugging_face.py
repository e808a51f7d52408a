"""The peer: a Hugging Face classifier, set up as an expert would set it up."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
import transformers

from msds_training.encoding import OBJECT, SUBJECT, bind, padded, take_texts
from msds_training.hardware import Hardware

DROPOUTS = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
BATCHES_PER_BUCKET = 50
# cuDNN plans its attention anew for each shape of batch, so an expert with texts of many lengths turns it off.
torch.backends.cuda.enable_cudnn_sdp(False)


class Peer:
    """It has fused attention and AdamW, batches sorted by length, and a bare loop that never waits for the GPU."""

    def __init__(self, encoder: str, hardware: Hardware, is_lean: bool = True) -> None:
        """A lean peer has no dropout and fixed word vectors, as ours has. Otherwise it has the encoder's settings."""
        self.hardware, self.tokenizer = hardware, transformers.AutoTokenizer.from_pretrained(encoder)
        kind = transformers.AutoModelForSequenceClassification
        self.model = kind.from_pretrained(
            encoder, dtype=torch.float32, attn_implementation="sdpa", **DROPOUTS if is_lean else {}
        )
        self.model.to(hardware.device).get_input_embeddings().requires_grad_(not is_lean)

    def fit(self, pairs, batch_size: int, rate: float) -> None:
        (tokens, offsets), labels = self._tokenised(pairs), pairs["label"].to_numpy().astype(np.int64)
        rng, batches, bucket = np.random.default_rng(torch.initial_seed()), [], batch_size * BATCHES_PER_BUCKET
        for rows in np.split(rng.permutation(len(pairs)), range(bucket, len(pairs), bucket)):
            rows = rows[np.argsort(offsets[rows + 1] - offsets[rows])]
            batches += np.split(rows, range(batch_size, len(rows), batch_size))
        trained = [parameter for parameter in self.model.train().parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(trained, rate, fused=True)
        schedule = transformers.get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
        for at in rng.permutation(len(batches)):
            with self.hardware.autocast():
                inputs = self._inputs(tokens, offsets, batches[at])
                loss = self.model(**inputs, labels=self.hardware.tensor(labels[batches[at]])).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

    @torch.no_grad()
    def scores(self, pairs, batch_size: int) -> np.ndarray:
        """Score with the whole model in 16 bits if ours multiplies in them, which is faster than autocast."""
        if self.hardware.is_mixed:
            self.model.to(torch.float16 if self.hardware.device.type == "cuda" else torch.bfloat16)
        self.model.eval()
        tokens, offsets = self._tokenised(pairs)
        order = np.argsort(np.diff(offsets))
        batches = np.split(order, range(batch_size, len(order), batch_size))
        logits = torch.cat([self.model(**self._inputs(tokens, offsets, rows)).logits for rows in batches])
        return logits.float().softmax(1)[:, 1].cpu().numpy()[np.argsort(order)]

    def _tokenised(self, pairs):
        texts = pc.replace_substring(pc.replace_substring(bind(pairs), SUBJECT, "@drug$"), OBJECT, "#disease$")
        self.tokenizer.backend_tokenizer.enable_truncation(128)
        self.tokenizer.backend_tokenizer.no_padding()
        ids = [one.ids for one in self.tokenizer.backend_tokenizer.encode_batch_fast(texts.to_pylist())]
        ids = pa.array(ids, pa.list_(pa.int32()))
        return ids.values.to_numpy(), ids.offsets.to_numpy()

    def _inputs(self, tokens, offsets, rows):
        ids = padded(*take_texts(tokens, offsets, rows))
        # Given a mask of two dimensions, transformers waits for the GPU to tell it whether there is any padding.
        mask = None if ids.all() else self.hardware.tensor(ids != 0)[:, None, None]
        return {"input_ids": self.hardware.tensor(ids), "attention_mask": mask}
