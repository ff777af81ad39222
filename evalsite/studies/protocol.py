"""The pairwise five-point protocol of Qin et al. 2019, in our own wording."""

SCALE_MIN, SCALE_MAX = 1, 5

# Agreement that the response shown first is the better one: value, label, what it means.
SCALE_POINTS = (
    (1, "Strongly disagree", "B much better"),
    (2, "Disagree", "B better"),
    (3, "Neutral", "about equal"),
    (4, "Agree", "A better"),
    (5, "Strongly agree", "A much better"),
)

TITLE = "Compare replies in a conversation"

INSTRUCTIONS = """\
Each task shows the end of a conversation and two possible next replies, A and B. Often there is \
also a passage from the text that the speakers were discussing.

Read them, then say how far you agree that A is the better reply. Agree if A is better, disagree \
if B is better, and choose Neutral if they are equally good or equally bad.

Judge what the replies say. Ignore capital letters and small slips in punctuation."""

CONSENT = """\
Taking part is voluntary, and you can stop at any time by closing the page. We store your \
ratings, when you gave them, and the id in your link, and use them for research on dialogue \
systems. Results may be published, without your id. Some replies are written by a computer and \
may be wrong or offensive."""


def default_criteria() -> list[dict[str, str]]:
    return [
        {
            "name": "Relevance",
            "statement": "Reply A is more relevant than reply B.",
            "help": "A relevant reply fits the conversation and follows from what was just said.",
        },
        {
            "name": "Informativeness",
            "statement": "Reply A is more informative than reply B.",
            "help": "An informative reply is interesting and tells you something specific.",
        },
    ]
