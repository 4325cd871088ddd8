"""Lists the hands that Fourier's SDK finds. It moves nothing.

./run hands emulate python examples/hands_sdk.py
"""

from dexhandpy.fdexhand import DexHand

sdk = DexHand()
sdk.init()
for address in sorted(sdk.get_ip_list()):
    positions_rad = [round(value, 2) for row in sdk.get_pvc(address)[:1] for value in row]
    print(f"{address}: {sdk.get_type(address)} at {positions_rad}")
