from functools import partial

from tests.drivers.contract import Case
from tests.drivers.motions import check_swinging, is_moving, swinging

CASE = Case(swinging, partial(check_swinging, rotation=False), is_moving, packets_to_drop=10)
