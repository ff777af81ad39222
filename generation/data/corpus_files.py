"""Read a corpus's files and prepare its splits, ready to be stored or trained on."""

from pathlib import Path

from tqdm import tqdm

from evalsite.formats.corpora.options import CorpusOptions
from evalsite.formats.corpora.reading import read_corpus
from evalsite.formats.corpora.records import Reading
from generation.data.splits import PreparedCorpus, prepare


def prepare_files(
    path: Path, options: CorpusOptions | None = None, reading: Reading | None = None
) -> PreparedCorpus:
    """Read the whole of a file, folder or zip archive, and `prepare` its dialogues.

    A caller that passes the options' `reading` can see from it what was found, even if refused.
    """
    options = options or CorpusOptions()
    reading = reading or options.start_reading()
    found = read_corpus(path, options.format, reading)
    with tqdm(found, "Reading", unit=" dialogues", leave=False, disable=None) as counted:
        return prepare(counted, options.seed, reading.dropped)
