HazardDetection[] detections
