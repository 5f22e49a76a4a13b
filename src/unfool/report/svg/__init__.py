"""Charts as SVG for a page.

matplotlib spends most of a small chart's time on measuring text, and on the artists behind ticks and legends. So it
draws the data here, and the lettering around them is written directly.
"""
