from tests.drivers.contract import Case
from tests.drivers.pictures import COLOURS, card, check_card, shows_card

CASE = Case(lambda: card(COLOURS), check_card, shows_card, packets_to_drop=2)
