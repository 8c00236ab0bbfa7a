"""An MbientLab MetaMotion R or S on a pen: acceleration and rotation, without position or force."""
