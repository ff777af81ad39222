"""What a rater's requests do, without the pages."""

from evalsite.studies import assignment, exclusion
from evalsite.studies.admission import Visitor, admit
from evalsite.studies.models import Assignment, Participation
from evalsite.studies.seats import take_seat
from evalsite.studies.turns import turn


def join(study, name):
    return admit(study, Visitor(str(name), f"browser of {name}"))


def current_assignment(rater):
    with turn(rater):
        take_seat(rater)
        handed = assignment.current_assignment(rater)
    return handed and Assignment.objects.get(pk=handed.pk)


def record_judgment(rater, shown, ratings):
    with turn(rater):
        assignment.record_judgment(rater, assignment.find_assignment(rater, shown.token), ratings)


def set_excluded(rater, excluded):
    with turn(rater):
        if excluded:
            exclusion.exclude(rater, Participation.Reason.STAFF)
        else:
            exclusion.put_back(rater, pardon=True)
