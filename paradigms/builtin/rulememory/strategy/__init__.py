"""`pavctl analyze strategy`: when did each person stop counting and start remembering?"""
