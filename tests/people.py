"""Synthetic people's samples, in memory and as the files that users have."""

import numpy as np
import soundfile

from biostation.core.samples import Audio, Motion, PenTrace
from biostation.edge.modalities import TRAITS
from biostation.workflows.demo.cast import SyntheticPerson

USUAL_TRAITS = ("signature", "voice", "gait")


def enrolment_of(person, traits=USUAL_TRAITS):
    return {
        trait: [SyntheticPerson(person).sample(trait, n) for n in range(TRAITS[trait].enrolment_samples)]
        for trait in traits
    }


def visit_of(person, attempt=1, traits=USUAL_TRAITS):
    return {trait: SyntheticPerson(person).sample(trait, -attempt) for trait in traits}


def save(sample, stem):
    """Write the sample beside `stem`, and return its path."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    match sample:
        case Audio():
            soundfile.write(path := stem.with_suffix(".wav"), sample.waveform, sample.rate_hz)
            return path
        case PenTrace():
            header = "t_s,x,y,pressure,button"
            columns = [sample.time_s, sample.position, sample.pressure, np.diff(sample.stroke, prepend=-1) == 0]
        case Motion():
            header, columns = "t_s,ax_g,ay_g,az_g", [sample.time_s, sample.acceleration_g]
    np.savetxt(path := stem.with_suffix(".csv"), np.column_stack(columns), "%.5f", ",", header=header, comments="")
    return path
