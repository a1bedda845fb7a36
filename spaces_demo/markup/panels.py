"""What the Watch and Fly tabs show of a trip."""

from collections.abc import Mapping

from markupsafe import Markup

from explore_and_tell.drawing.map import reach_of
from spaces_demo.crew import CABOT, Pilot, Report
from spaces_demo.markup.elements import card, counted, joined, tag
from spaces_demo.markup.flights import filmstrip, last_move, map_card, overhead, view_card
from spaces_demo.markup.reports import legend, marked_paragraph, scores_card, truth_card
from spaces_demo.visit import Trip


def watch_panel(trip: Trip, pilots: Mapping[str, Pilot]) -> Markup:
    episode, verdict = trip.flight.episode, None
    if trip.report and trip.first_view:
        telling = _telling_card(trip.report, trip.first_view)
        verdict = _verdict(trip.report, {"Whole flight": trip.report, "First view only": trip.first_view})
    elif trip.pilot:
        telling = card(
            "telling.flying",
            "Exploring…",
            tag("p.move", last_move(episode)),
            tag("p.hint", pilots[trip.pilot].note),
            aside=trip.pilot,
        )
    else:
        telling = card(
            "telling.waiting",
            "What is in this scene?",
            tag("p.move", "One view from a random spot seldom shows it all."),
            tag("p.hint", "Press Explore, and the agent flies closer before it answers."),
        )
    stage = tag(
        "div.stage",
        view_card(episode, "What it sees"),
        map_card(trip.known.scene, episode),
        telling,
        filmstrip(episode),
    )
    return joined(stage, verdict)


def cockpit_panel(trip: Trip) -> Markup:
    episode = trip.flight.episode
    return tag("div.cockpit", view_card(episode, "What you see"), map_card(trip.known.scene, episode))


def logbook_panel(trip: Trip) -> Markup:
    strip = filmstrip(
        trip.flight.episode, ["you"] * trip.own_moves + [CABOT] * len(trip.flight.episode.poses)
    )
    if not trip.report or not trip.first_view:
        return strip
    if not trip.rival:
        columns = {"Your flight": trip.report, "First view only": trip.first_view}
        return joined(strip, _telling_card(trip.report, trip.first_view), _verdict(trip.report, columns))

    columns = {"Your flight": trip.report, "CaBOT's flight": trip.rival}
    scene = trip.known.scene
    reach = reach_of(scene, [*trip.report.episode.poses, *trip.rival.episode.poses])
    sides = [
        card(
            "side",
            title,
            overhead(scene, report.episode, reach),
            marked_paragraph(report),
            legend(),
            aside=counted(len(report.episode.poses), "view"),
        )
        for title, report in columns.items()
    ]
    return joined(strip, tag("div.pair", *sides), _verdict(trip.report, columns))


def _telling_card(report: Report, first_view: Report) -> Markup:
    return card(
        "telling.told",
        f"After {counted(len(report.episode.poses), 'view')}, CaBOT writes",
        marked_paragraph(report),
        legend(),
        tag(
            "div.contrast",
            tag("h3", "From the first view only", tag("small", _tally(first_view))),
            marked_paragraph(first_view),
        ),
        aside=_tally(report),
    )


def _tally(report: Report) -> str:
    return f"names {report.scores['objects_right']} of {report.scores['objects_present']} objects"


def _verdict(report: Report, columns: Mapping[str, Report]) -> Markup:
    return tag("div.pair", truth_card(report), scores_card(columns))
